"""What an instance is handed at boot."""

from collections.abc import Sequence
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

from boatyard.spec.group import UserData


def multipart(parts: Sequence[UserData]) -> str:
    """The parts as one MIME message for cloud-init, which merges them in this order."""
    if not parts:
        return ""
    boundary = "MIMEBOUNDARY"
    while any(boundary in part.content for part in parts):
        boundary += "X"
    message = MIMEMultipart(boundary=boundary)
    for part in parts:
        # UTF-8 is sent as base64, which keeps the bytes that plain MIME text would change.
        plain = part.content.isascii() and "\r" not in part.content
        attachment = MIMEText(
            part.content, part.type.removeprefix("text/"), "us-ascii" if plain else "utf-8"
        )
        attachment.add_header("Content-Disposition", "attachment", filename=part.name)
        message.attach(attachment)
    return message.as_string()

"""What an instance is handed at boot."""

import functools
from collections.abc import Sequence
from email.mime.text import MIMEText

from boatyard.spec.group import UserData


def multipart(parts: Sequence[UserData]) -> str:
    """The parts as one MIME message for cloud-init, which merges them in this order."""
    if not parts:
        return ""
    boundary = "MIMEBOUNDARY"
    while any(boundary in part.content for part in parts):
        boundary += "X"
    # The email package writes a body line by line, which is slow for a thousand groups.
    body = "".join(f"\n--{boundary}\n{_attachment(part)}" for part in parts)
    head = f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\n'
    return f"{head}{body}\n--{boundary}--\n"


def _attachment(part: UserData) -> str:
    if part.content.isascii() and "\r" not in part.content:
        return _mime(part.name, part.type, "", "us-ascii") + part.content
    # UTF-8 is sent as base64, which keeps the bytes that plain MIME text would change.
    return _mime(part.name, part.type, part.content, "utf-8")


@functools.lru_cache
def _mime(name: str, type: str, content: str, charset: str) -> str:
    attachment = MIMEText(content, type.removeprefix("text/"), charset)
    attachment.add_header("Content-Disposition", "attachment", filename=name)
    return attachment.as_string()

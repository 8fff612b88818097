"""Pages of the manual that have a written head, then a mark, then text generated from the code."""

import os


def with_generated_part(page, source, parts):
    """The page's text, with these paragraphs below its mark. `source` says where they are from."""
    mark = f"<!-- `make golden` writes the rest of this page from {source}. -->\n"
    written = page.read_text().partition(mark)[0]
    return f"{written}{mark}\n" + "\n\n".join(parts) + "\n"


def one_line(text):
    return " ".join(text.split())


def assert_current(page, text):
    """Compare the page with the text. Under `make golden`, write the text first."""
    if os.environ.get("UPDATE_GOLDEN"):
        page.write_text(text)
    assert page.read_text() == text, "run `make golden`"

"""docs/reference/python-api.md lists the public names as the code has them."""

from tests.support import python_api_page
from tests.support.generated_page import assert_current
from tests.support.python_api_page import INTERNAL, PAGE, classes, members


def test_the_page_is_current():
    assert_current(PAGE, python_api_page.page())


def test_each_member_that_is_left_out_exists():
    defined = {(one.__name__, name) for one in classes() for name, _, _ in members(one)}
    left_out = {(owner, name) for owner, names in INTERNAL.items() for name in names.split()}
    assert left_out - defined == set()

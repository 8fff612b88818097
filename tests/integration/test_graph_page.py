"""`graph -o html` in headless Chromium, with real clicks and keys.

With SCREENSHOTS set to a folder, the tests leave pictures of the page there.

They use the `chromium` and `chromedriver` on PATH, or else those from `make tools`.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks import clusters
from tests.support.programs import program

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("chromium")]

GOLDEN = Path(__file__).parent / "golden"
SPEC = (GOLDEN / "shared-network/cluster.yaml").read_text()
NODES = "AutoscalingGroup/nodes.shop.example.com"
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1500,1000"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = (
        shutil.which(name) or program(name) for name in ("chromium", "chromedriver")
    )
    options = webdriver.ChromeOptions()
    options.binary_location = str(chromium)
    for flag in FLAGS.split():
        options.add_argument(flag)
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('chromium')}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        with webdriver.Chrome(options, webdriver.ChromeService(str(driver))) as chrome:
            yield chrome


class Page:
    def __init__(self, browser):
        self.browser = browser

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def task(self, key):
        return self.one(f'.task[title="{key}"]')

    def keys(self, selector=".task:not([hidden])"):
        script = "return [...document.querySelectorAll(arguments[0])].map((row) => row.title)"
        return self.browser.execute_script(script, selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def place(self, selector):
        script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
        return self.browser.execute_script(script, selector)

    def screenshot(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture
def show(browser, boatyard, tmp_path, monkeypatch):
    """Opens a spec's page. An error in a script, or anything that the policy refuses, fails."""
    monkeypatch.chdir(tmp_path)

    def open_page(spec, *arguments):
        Path("cluster.yaml").write_text(spec, "utf-8")
        html = boatyard("graph", "-f", "cluster.yaml", "-o", "html", *arguments).out
        Path("graph.html").write_text(html, "utf-8")
        browser.get((tmp_path / "graph.html").as_uri())
        return Page(browser)

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_a_click_shows_a_task_and_its_neighbours(show, boatyard):
    page = show(SPEC)
    page.screenshot("small")
    tasks = boatyard("graph", "-f", "cluster.yaml", "-o", "json").json()["tasks"]
    assert sorted(page.keys(".task")) == [task["key"] for task in tasks]
    assert page.one(".phase.security").text == "SECURITY"

    page.task(NODES).click()
    page.screenshot("chosen")
    said = page.one("#details").text
    assert "aws_autoscaling_group.nodes-shop-example-com" in said
    assert "|   maxSize: 4" in said
    assert "max_size\n4" in said
    assert sorted(page.keys(".task.needs")) == next(t["needs"] for t in tasks if t["key"] == NODES)

    template = "LaunchTemplate/nodes.shop.example.com"
    page.browser.find_element(By.XPATH, f"//aside//button[.='{template}']").click()
    assert page.one("#details h2").text == template
    assert page.keys(".task.needed-by") == [NODES]
    page.one("#close").click()
    assert not page.one("#details").is_displayed()


def test_the_keyboard_reaches_everything(show):
    page = show(SPEC)
    page.press("/", "AWS_autoscaling_group.no")
    assert page.keys() == [NODES]
    page.press(Keys.ENTER)
    assert page.one("#details h2").text == NODES
    page.press(Keys.ESCAPE)
    assert page.browser.switch_to.active_element == page.task(NODES)

    before = page.place(".phase")
    page.press(Keys.ARROW_LEFT)
    assert page.place(".phase")["x"] == pytest.approx(before["x"] + 60, abs=0.1)
    page.press("+")
    assert page.place(".phase")["width"] > before["width"]

    page.press(Keys.ARROW_LEFT * 40, Keys.TAB)
    WebDriverWait(page.browser, 20).until(
        lambda _: page.place(":focus")["right"] <= page.place("#view")["right"]
    )
    page.press(Keys.ENTER)
    assert page.one(":focus").get_attribute("aria-expanded") == "true"


def test_dragging_pans_and_the_wheel_zooms(show):
    page = show(SPEC)
    before = page.place(".phase")
    drag = ActionChains(page.browser, duration=0).click_and_hold(page.task(NODES))
    drag.move_by_offset(-20, -10).move_by_offset(-30, -10).release().perform()
    assert page.place(".phase")["x"] == pytest.approx(before["x"] - 50, abs=1)
    assert not page.one("#details").is_displayed()
    middle = ScrollOrigin.from_element(page.one("#view"))
    ActionChains(page.browser).scroll_from_origin(middle, 0, -200).perform()
    WebDriverWait(page.browser, 20).until(lambda _: page.place(".phase")["width"] > before["width"])
    page.one("#fit").click()
    assert page.place(".phase") == before


def test_a_hundred_groups_stay_readable(show):
    page = show(clusters.spec("aws", 100))
    page.screenshot("hundred")
    groups = '[data-kind="AutoscalingGroup"]'
    assert page.one(f"{groups} .badge").text == "100"
    assert page.keys(f"{groups} .task:not([hidden])") == []
    assert page.place(f"{groups} > button")["height"] > 18

    page.one(f"{groups} > button").click()
    assert len(page.keys(f"{groups} .task:not([hidden])")) == 100
    rows, last = page.one(f"{groups} .rows"), f"{groups} .task:last-child"
    wheel = ActionChains(page.browser).scroll_from_origin(ScrollOrigin.from_element(rows), 0, 5000)
    wheel.perform()
    WebDriverWait(page.browser, 20).until(
        lambda _: page.place(last)["bottom"] <= page.place(groups)["bottom"]
    )
    page.one(last).click()
    page.screenshot("hundred-chosen")
    assert page.keys("[aria-current]") == ["AutoscalingGroup/nodes-99.bench.example.com"]
    boxes = page.browser.execute_script(
        "return [...document.querySelectorAll('.kind')].map((k) => k.getBoundingClientRect())"
    )
    for number, a in enumerate(boxes):
        for b in boxes[:number]:
            sides = (("right", "left"), ("bottom", "top"))
            assert any(a[end] <= b[start] or b[end] <= a[start] for end, start in sides)

    page.one("#search").send_keys("launch nodes-42")
    assert page.keys() == ["LaunchTemplate/nodes-42.bench.example.com"]


def test_a_plan_colours_the_tasks(show, boatyard):
    new = SPEC.replace("maxSize: 4", "maxSize: 9").replace("10.40.16.0/20", "10.40.32.0/20")
    new = new.replace("sshAccess: [203.0.113.0/24]", "sshAccess: [0.0.0.0/0]")
    Path("old.yaml").write_text(SPEC)
    Path("new.yaml").write_text(new)
    plan = boatyard("diff", "old.yaml", "new.yaml", "-o", "json").json()
    Path("plan.json").write_text(json.dumps(plan))
    page = show(new, "--plan", "plan.json")
    page.screenshot("plan")
    colours = set()
    for action in ("create", "update", "replace", "delete"):
        keys = sorted(change["key"] for change in plan["changes"] if change["action"] == action)
        page.one(f"#actions .{action}").click()
        assert sorted(page.keys()) == keys
        colours.add(page.task(keys[0]).value_of_css_property("color"))
    assert len(colours) == 4
    page.task(keys[0]).click()
    assert "The spec does not ask for this" in page.one("#details").text

    page.one("#actions .delete").click()
    page.task(NODES).click()
    page.screenshot("plan-chosen")
    assert "max_size\n- 4\n+ 9" in page.one("#details").text


def test_users_text_stays_text(show):
    text = "</script><!--<script><img src=x onerror=alert(1)>&amp;{{7*7}}é"
    spec = SPEC + f"  cloudLabels: {{note: '{text}'}}\n"
    spec += f"  additionalUserData: [{{name: a.sh, type: text/x-shellscript, content: '{text}'}}]\n"
    change = {"action": "delete", "kind": text, "key": f"{text}/{text}"}
    change["fields"] = [{"path": text, "before": text, "after": None}]
    plan = {"format": 1, "cluster": "shop.example.com", "changes": [change]}
    Path("plan.json").write_text(json.dumps(plan))
    page = show(spec, "--plan", "plan.json")
    page.task(NODES).click()
    assert page.one("#details").get_attribute("textContent").count(text) == 3
    page.one(".task.delete").click()
    assert page.one("#details h2").text == change["key"]
    assert not page.browser.find_elements(By.TAG_NAME, "img")


def test_the_policy_refuses_any_request(show):
    page = show(SPEC)
    refused = page.browser.execute_async_script(
        """document.onsecuritypolicyviolation = (event) => arguments[0](event.effectiveDirective);
        fetch("data:,").then(() => arguments[0]("fetched"), () => {});"""
    )
    assert refused == "connect-src"
    assert page.browser.get_log("browser")

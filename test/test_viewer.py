"""The live page in real Chromium, on the simulated loop."""

import math
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

msg = pytest.importorskip("retina_ros.msg")
pytest.importorskip("selenium")

from browser import CHROMIUM, DRIVER, open_browser, resize
from selenium.webdriver import ActionChains
from sensor_msgs.msg import JointState

from retina_ros.data.bag import Bag
from retina_ros.nodes import GAZE_NODES

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="Chromium is not installed")

TOKEN = "0123456789abcdef"
COLOURED = """const canvas = document.getElementById(arguments[0]);
const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
return data.filter((red, at) => at % 4 == 0 && data[at + 1] > red + 80).length"""
FROM_ANOTHER_SITE = """const [url, done] = arguments;
const tries = [{mode: "no-cors"}, {headers: {"X-Retina-Token": "none"}}].flatMap((options) =>
  [fetch(url + "/state/saliency", options), fetch(url + "/do/stop", {...options, method: "POST"})]);
Promise.allSettled([...tries, fetch("/state/saliency", {headers: {"X-Retina-Token": "none"}})])
  .then((results) => done(results.some((result) => result.value?.ok)));"""


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


def address(graph, process):
    graph.wait(lambda: "the live page is at" in process.log)
    return re.search(r"http://\S+", process.log)[0]


def test_the_page_shows_the_loop_and_steers_it(graph, browser, tmp_path, monkeypatch):
    def part(name):
        return browser.find_element("id", name)

    def picture(name):
        return part(name).get_property("naturalWidth")

    def watchers():
        return graph.node.count_subscribers("cortex/image")

    monkeypatch.chdir(tmp_path)
    targets, joints = (
        graph.listen(msg.Target, "target"),
        graph.listen(JointState, "pan_tilt/joint_states"),
    )
    url = address(
        graph, graph.run(*GAZE_NODES, "recorder", "viewer", width=640, height=400, fps=15)
    )
    graph.wait(lambda: targets and joints)

    # Another site can point its own name at this machine.
    browser.get(url.replace("127.0.0.1", "other.test") + "/")
    graph.wait(lambda: "answers only to localhost" in part("message").text)
    assert not watchers()

    resize(browser, 1200, 900)
    browser.get_log("browser")
    browser.get(url)
    graph.wait(
        lambda: part("gaze").text == "pursue" and picture("cortex") == 368 and picture("panel")
    )
    graph.wait(
        lambda: all(
            browser.execute_script(COLOURED, name) > 40 for name in ("camera", "error", "latency")
        )
    )
    assert re.fullmatch(r"\d+\.\d ms", part("latency-now").text)
    part("choice").send_keys("Saliency")
    graph.wait(lambda: 0 < picture("panel") <= 160)

    part("record").click()
    graph.wait(lambda: part("record").text == "End recording")
    part("stop").click()
    graph.wait(lambda: part("stop").text == "Resume" and not any(joints[-1].velocity))
    part("record").click()
    graph.wait(lambda: part("record").text == "Record")

    scale, hand = part("camera").size["width"] / 640, ActionChains(browser, 100)
    hand.move_to_element_with_offset(part("camera"), 60 * scale, -60 * scale).click_and_hold()
    hand.move_by_offset(80 * scale, 100 * scale).pause(0.3).release().perform()
    graph.wait(lambda: targets[-1].choice == 1 and targets[-1].found)
    assert math.dist((targets[-1].x, targets[-1].y), (420, 190)) < 15
    part("stop").click()
    graph.wait(lambda: math.dist((targets[-1].x, targets[-1].y), (320, 200)) < 10)

    resize(browser, 360, 740)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    part("explore").click()
    graph.wait(lambda: part("gaze").text == "explore")
    part("camera").click()
    graph.wait(lambda: targets[-1].choice == 2 and part("gaze").text == "pursue")
    assert not [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]

    browser.get("about:blank")
    graph.wait(lambda: not watchers())
    (bag,) = tmp_path.glob("retina_*")
    assert np.ptp([vector.header.time for vector in Bag(bag, print).vectors()]) > 0


def test_a_token_is_asked_for_and_another_site_gets_nothing(graph, browser, monkeypatch):
    states = graph.listen(msg.PanTiltState, "pan_tilt/state")
    url = address(graph, graph.run("pan_tilt", "viewer"))
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as other:
        threading.Thread(target=other.serve_forever, args=(0.02,), daemon=True).start()
        browser.get(f"http://127.0.0.1:{other.server_port}")
        assert browser.execute_script("return location.port") == str(other.server_port)
        assert not browser.execute_async_script(FROM_ANOTHER_SITE, url)
        other.shutdown()
    graph.spin(0.3)
    states.clear()
    graph.wait(lambda: states)
    assert not states[-1].problem

    monkeypatch.setenv("RETINA_TOKEN", TOKEN)
    guarded = graph.run("viewer", remap=["__node:=guarded"])
    browser.get(address(graph, guarded))
    graph.wait(browser.find_element("id", "login").is_displayed)
    browser.find_element("id", "token").send_keys(TOKEN + "\n")
    graph.wait(lambda: browser.find_element("id", "gaze").text == "no gaze node")
    browser.get("about:blank")
    assert TOKEN not in guarded.log

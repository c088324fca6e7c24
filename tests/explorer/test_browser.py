"""The real command, driven in headless Chromium."""

import http.client
import re
import zipfile
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

import herdsim

pytest.importorskip("solara_assets", reason="the explore extra is not installed")
pytest.importorskip("playwright", reason="playwright is not installed")
from playwright.sync_api import expect

from analysis import browser as headless

expect.set_options(timeout=120_000)

# Loaded into the server: notes each address that it listens on, and stops any attempt to go out.
WATCH = """
import os, sys

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.getaddrinfo"):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host == "::1":  # urllib3 finds out whether there is IPv6, and does not listen.
            return
        with open(os.environ["SOCKET_LOG"], "a") as log:
            print(event, host, file=log)
        if host != "127.0.0.1":
            raise OSError("Stopped by the test.")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "sitecustomize.py").write_text(WATCH)
    sockets, errors = folder / "sockets", folder / "errors"
    env = {"PYTHONPATH": str(folder), "SOCKET_LOG": str(sockets), "SOLARA_HOME": str(folder)}
    env |= {"HOST": "127.0.0.2", "SOLARA_MODE": "development", "SOLARA_ASSETS_PROXY": "false"}
    with errors.open("w") as file, headless.explorer(env=env, errors=file) as address:
        yield SimpleNamespace(address=address, port=urlsplit(address).port, sockets=sockets)
    assert errors.read_text() == ""
    assert sockets.read_text() == "socket.bind 127.0.0.1\n"


@pytest.fixture(scope="module")
def window(server):
    if not headless.CHROMIUM:
        pytest.skip("there is no chromium on PATH, so the explorer was not tested in a browser")
    problems = []
    with headless.chromium() as browser:
        context = browser.new_context(viewport={"width": 1366, "height": 680})
        context.set_default_timeout(120_000)
        elsewhere = re.compile(f"^(?!{re.escape(server.address)})")
        context.route(elsewhere, lambda route: (problems.append(route.request.url), route.abort()))
        context.on("response", lambda got: got.status >= 400 and problems.append(got.url))
        context.on("weberror", lambda error: problems.append(error.error.message))
        context.new_page().goto(server.address)
        yield context
    assert problems == []


@pytest.fixture
def page(window):
    page = window.pages[0]
    press(page, "Herd")
    expect(page.locator(".clock")).to_have_text("0.0 h")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def status(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def test_step_play_pause_reset_and_seed(page):
    clock, stage = page.locator(".clock"), page.locator(".stage")
    start = stage.inner_html()
    press(page, "Step")
    expect(clock).to_have_text("2.0 h")
    press(page, "Play")
    expect(clock).not_to_have_text("2.0 h")
    press(page, "Pause")
    press(page, "Reset")
    expect(clock).to_have_text("0.0 h")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    assert stage.inner_html() == start
    page.fill("[name=seed]", "one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("whole number")
    page.fill("[name=seed]", "2")
    page.keyboard.press("Enter")
    page.wait_for_function("old => document.querySelector('.stage').innerHTML != old", arg=start)


def test_sliders_views_and_downloads(page, tmp_path):
    expect(page.locator(".animal.leader")).to_have_count(1)
    page.uncheck("[name=leader]")
    expect(page.locator(".animal.leader")).to_have_count(0)
    press(page, "Both")
    page.fill("[name=lambda21]", "0")
    page.locator("[name=lambda12]").press("End")
    press(page, "Step")
    expect(page.locator(".animal.independent")).to_have_count(20)
    expect(page.locator(".animal.fix")).to_have_count(20)
    for name in ("scenario", "data"):
        with page.expect_download() as download:
            press(page, f"Save {name}")
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert herdsim.load_scenario(tmp_path / "herd.toml").lambda12 == 10
    assert "tracks.csv" in zipfile.ZipFile(next(tmp_path.glob("*.zip"))).namelist()


def test_a_slider_that_is_dragged_during_play_ends_where_it_was_left(page):
    press(page, "Play")
    box = page.locator("[name=followers]").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] - 5, box["y"], steps=12)
    page.mouse.up()
    press(page, "Pause")
    expect(page.locator(".animal.following, .animal.independent")).to_have_count(1)
    expect(page.locator("[name=followers]")).to_have_value("0")


def test_a_colony_learns_and_is_analysed(page):
    press(page, "Colony")
    page.get_by_label("Recruitment rule").select_option("M4")
    page.select_option("[name=speed]", "6")
    press(page, "Step")
    expect(page.locator(".stage")).to_contain_text(re.compile(r"\d\d events"))
    press(page, "Analyse this run")
    expect(page.locator(".analysis")).to_contain_text("really followed the rule M4")
    press(page, "Close")
    expect(page.locator(".analysis")).to_be_hidden()


def test_two_tabs_have_two_models(page, window, server):
    with window.new_page() as other:
        other.goto(server.address)
        other.fill("[name=followers]", "2")
        press(other, "Step")
        press(other, "Step")
        expect(other.locator(".clock")).to_have_text("4.0 h")
    press(page, "Step")
    expect(page.locator(".clock")).to_have_text("2.0 h")
    expect(page.locator(".animal.following, .animal.independent")).to_have_count(20)


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080), (1366, 680)])
def test_the_page_fits_the_window(page, size):
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    spills = "box => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight"
    assert not any(page.locator(part).evaluate(spills) for part in (".explorer", "aside"))


def test_only_its_own_page_is_answered(server):
    assert status(server, "/") == 200
    assert status(server, "/", Host=f"other.test:{server.port}") == 403
    socket = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    socket["Sec-WebSocket-Key"] = "A" * 22 + "=="
    path = "/jupyter/api/kernels/one/channels?session_id=one"
    assert status(server, path, **socket, Origin="http://other.test") == 403


def test_a_missing_script_is_not_fetched(server):
    assert status(server, "/_solara/cdn/missing.js") == 404
    assert server.sockets.read_text() == "socket.bind 127.0.0.1\n"


def test_widgets_take_events_but_make_nothing_that_a_message_names(monkeypatch):
    from ipyvue.VueTemplateWidget import Events

    from herdsim.explorer.guards import only_plain_events

    heard = []
    widget = SimpleNamespace(vue_request=heard.append, _component_instances=[])
    make = {"create_widget": ["types", "SimpleNamespace"], "props": {}, "id": "1"}
    Events._handle_event(widget, None, make, [])
    assert len(widget._component_instances) == 1
    monkeypatch.setattr(Events, "_handle_event", Events._handle_event)
    only_plain_events()
    Events._handle_event(widget, None, make, [])
    Events._handle_event(widget, None, {"event": "request", "data": 7}, [])
    assert (len(widget._component_instances), heard) == (1, [7])


def test_a_taken_port_and_a_bad_scenario_are_refused(server):
    with pytest.raises(herdsim.InputError, match="another --port"):
        herdsim.explore(port=server.port, browser=False)
    with pytest.raises(herdsim.InputError, match="Did you mean 'colony'"):
        herdsim.explore("colny", port=server.port, browser=False)

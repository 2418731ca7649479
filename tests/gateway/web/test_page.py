"""The page in a real browser, against a staged service."""

from dataclasses import replace

import pytest
from PIL import Image
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from motemap.gateway.config.tables import WebSettings
from motemap.gateway.output.site_map import as_row
from motemap.gateway.web.server import serve
from motemap.localization.simulation.textbook import simulate
from motemap.localization.solution import Position, Solution, Status, Survey, Suspect
from tests.support.browser import set_screen, with_map
from tests.support.staged_view import made_up_solution

BLUE, INK, TRAIL, CLEAR = [23, 105, 210, 255], [23, 33, 43, 255], [192, 38, 163, 255], [0, 0, 0, 0]
AMBER = [184, 110, 0, 255]
CORNERS = (Position("A", 0.0, 0.0, status=Status.ANCHOR), Position("B", 20.0, 20.0, status=Status.ANCHOR))


def with_node_at(x, y):
    return Solution((*CORNERS, Position("n", x, y, radius95=2.0)), "auto")


def until(browser, condition):
    return WebDriverWait(browser, 30, 0.05, [StaleElementReferenceException]).until(lambda _: condition())


def find(browser, selector):
    return browser.find_element("css selector", selector)


def says(browser, selector, words):
    until(browser, lambda: words in find(browser, selector).text)


def pixel_of(browser, x, y):
    """Where a point of the site lies in the window."""
    script = """const box = siteMap.surface.canvas.getBoundingClientRect();
        return [box.left + siteMap.viewport.across(args[0]), box.top + siteMap.viewport.down(args[1])];"""
    return [round(value) for value in with_map(browser, script, x, y)]


def colour_at(browser, x, y):
    script = """const { surface, viewport } = siteMap;
        return [...surface.pen.getImageData(viewport.across(args[0]), viewport.down(args[1]), 1, 1).data];"""
    return with_map(browser, script, x, y)


def shows(browser, colour, x, y):
    until(browser, lambda: colour_at(browser, x, y) == colour)


def painted_share(browser, selector):
    script = """const canvas = document.querySelector(arguments[0]);
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width || 1, canvas.height || 1);
        return data.filter((value, i) => i % 4 === 2 && value > data[i - 2] + 50).length / (data.length / 4);"""
    return browser.execute_script(script, selector)


def mouse_at(browser, x, y):
    actions = ActionChains(browser, duration=0)
    actions.w3c_actions.pointer_action.move_to_location(*pixel_of(browser, x, y))
    return actions


def test_says_what_it_waits_for_then_follows_each_solve(browser, url, view):
    view.sources[0] |= {"state": "down", "detail": "no such device"}
    browser.get(url)
    says(browser, "#waiting", "Waiting for readings")
    assert "/dev/ttyUSB0\ndown\nno such device" in find(browser, "#waiting").text
    view.sources[0] |= {"state": "connected", "stored": 1234}
    says(browser, "#waiting", "1,234 readings so far")
    view.publish(with_node_at(5, 15))
    shows(browser, BLUE, 5, 15)
    assert colour_at(browser, 0, 0) == INK
    assert not find(browser, "#waiting").is_displayed()
    view.publish(with_node_at(13, 7))
    shows(browser, BLUE, 13, 7)
    assert colour_at(browser, 5.5, 15.5) == CLEAR


def test_radius_is_drawn_to_scale_and_can_be_turned_off(browser, url, view):
    view.publish(with_node_at(9, 9))
    browser.get(url)
    shows(browser, BLUE, 9, 9)
    assert colour_at(browser, 7.2, 8.7) != CLEAR == colour_at(browser, 6.8, 8.7)
    find(browser, "#radii").click()
    shows(browser, CLEAR, 7.2, 8.7)


def test_shows_a_lost_service_and_its_return(browser, view):
    view.publish(with_node_at(5, 15))
    with serve(WebSettings("127.0.0.1:0"), view) as url:
        browser.get(url)
        says(browser, "#state", "Live")
    says(browser, "#state", "Service lost")
    assert "does not answer" in find(browser, "#banner").text
    assert colour_at(browser, 5, 15) == BLUE
    view.problems = ["The disk is full."]
    with serve(WebSettings(url.split("/")[2]), view):
        says(browser, "#banner", "The disk is full.")
        assert find(browser, "#state").text == "Needs attention"


def test_clicking_a_node_shows_its_links(browser, url, view, site):
    view.link_table = site.links()
    view.publish(made_up_solution(site, 1))
    browser.get(url)
    row = next(as_row(row) for row in view.map().positions if row.status == Status.OK)
    shows(browser, BLUE, row["x"], row["y"])
    mouse_at(browser, row["x"], row["y"]).click().perform()
    says(browser, "#selection", row["node"])
    heard = dict(zip(site.nodes, site.level[:, site.nodes.index(row["node"])], strict=True))
    level, nearest = max((level, node) for node, level in heard.items() if level < 0)
    panel = find(browser, "#selection").text.replace("\N{MINUS SIGN}", "-").replace("\N{MULTIPLICATION SIGN}", "x")
    assert f"{nearest} {level:.1f} x5" in panel.replace("\n", " ")
    assert "min ago" in panel
    find(browser, "#deselect").click()
    until(browser, lambda: not find(browser, "#selection").is_displayed())


def test_trail_and_history(browser, url, view):
    view.publish(with_node_at(3, 13), at=1_700_000_000)
    view.publish(with_node_at(13, 13), at=1_700_000_060)
    browser.get(url)
    shows(browser, BLUE, 13, 13)
    find(browser, "[data-node=n]").click()
    shows(browser, TRAIL, 7, 13)
    find(browser, "#slider").send_keys(Keys.HOME)
    shows(browser, BLUE, 3, 13)
    assert "3.00, 13.00 m" in find(browser, "#selection").text
    find(browser, "#live").click()
    shows(browser, BLUE, 13, 13)


def test_pans_zooms_and_fits(browser, url, view):
    view.publish(with_node_at(5, 15))
    browser.get(url)
    shows(browser, BLUE, 5, 15)
    x, y = pixel_of(browser, 5, 15)
    mouse_at(browser, 10, 10).click_and_hold().move_by_offset(60, 30).release().perform()
    assert pixel_of(browser, 5, 15) == [x + 60, y + 30]
    scale = with_map(browser, "return siteMap.viewport.scale")
    ActionChains(browser).scroll_from_origin(ScrollOrigin.from_viewport(x + 60, y + 30), 0, -300).perform()
    until(browser, lambda: with_map(browser, "return siteMap.viewport.scale") > 1.5 * scale)
    assert pixel_of(browser, 5, 15) == pytest.approx([x + 60, y + 30], abs=1)
    find(browser, "#fit").click()
    until(browser, lambda: pixel_of(browser, 5, 15) == [x, y])


def test_fits_a_phone_and_follows_a_pinch(browser, url, view):
    view.publish(with_node_at(5, 15))
    set_screen(browser, 360, 740, phone=True)
    browser.get(url)
    shows(browser, BLUE, 5, 15)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    scale = with_map(browser, "return siteMap.viewport.scale")
    for kind, spread in (("touchStart", 30), ("touchMove", 90), ("touchEnd", None)):
        fingers = [{"x": 200 + side * spread, "y": 300, "id": side + 1} for side in (-1, 1) if spread]
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    until(browser, lambda: with_map(browser, "return siteMap.viewport.scale") == pytest.approx(3 * scale))


def test_floor_plan_lies_within_its_bounds_the_right_way_up(browser, view, tmp_path):
    plan = Image.new("RGB", (40, 40), "lime")
    plan.paste("red", (0, 0, 20, 20))
    plan.save(tmp_path / "plan.png")
    view.publish(with_node_at(18, 2))
    with serve(
        WebSettings("127.0.0.1:0", floor_plan="plan.png", floor_plan_bounds=(1, 1, 13, 17)), view, tmp_path
    ) as url:
        browser.get(url)
        until(browser, lambda: colour_at(browser, 3.3, 14.7)[:3] == [255, 102, 102])
        assert colour_at(browser, 3.3, 3.3)[:3] == colour_at(browser, 11.3, 14.7)[:3] == [102, 255, 102]
        assert colour_at(browser, 13.5, 14.7) == CLEAR


def test_lists_unplaced_nodes_and_advice(browser, url, view):
    solution = with_node_at(5, 15)
    strays = Position("far", status=Status.DISCONNECTED), Position("gone", status=Status.SILENT)
    survey = Survey(1.26, (Suspect("B", "It has moved."),), "n")
    view.publish(replace(solution, positions=solution.positions + strays, survey=survey))
    browser.get(url)
    says(browser, "#unplaced", "far\ndisconnected: No chain of links")
    assert "gone\nsilent" in find(browser, "#unplaced").text
    assert find(browser, "#advice").text.splitlines()[1:] == list(view.map().advice)


def test_a_relative_map_leaves_out_places_in_metres(browser, url, view):
    view.publish(
        Solution(
            (Position("n", 0.5, 0.5, status=Status.RELATIVE), Position("old", 90.0, 9.0, status=Status.SILENT)), "auto"
        )
    )
    browser.get(url)
    says(browser, "#unplaced", "old\nsilent")
    shows(browser, AMBER, 0.5, 0.5)


def test_matrix_path_loss_and_sources(browser, url, view, site):
    view.link_table = site.links()
    view.sources[0] |= {"stored": 4321, "rejected": 17}
    view.publish(made_up_solution(site, 1))
    browser.get(url + "#matrix")
    says(browser, "#matrix-caption", f"{len(view.link_table.tx)} directed links among 12 nodes")
    until(browser, lambda: painted_share(browser, "#matrix-canvas") > 0.05)
    ActionChains(browser, duration=0).move_to_element_with_offset(find(browser, "#matrix-canvas"), -110, 60).perform()
    receiver, _, sender, _, level, _ = find(browser, "#matrix-caption").text.replace("\N{MINUS SIGN}", "-").split()
    assert float(level) == round(site.level[site.nodes.index(sender), site.nodes.index(receiver)], 1)
    browser.find_element("link text", "Path loss").click()
    says(browser, "#path-loss-caption", "exponent 2.30")
    until(browser, lambda: painted_share(browser, "#path-loss-canvas") > 0)
    browser.find_element("link text", "Sources").click()
    says(browser, "#sources-view", "Stored\n4,321\nRejected\n17")


def test_ids_stay_text(browser, url, view, site):
    names = ["<img src=x onerror=alert(1)>", "<b>&amp;</b>", "a&node=b#c +/é", "__proto__"]
    view.link_table = replace(site.links(), nodes=[*names, *site.nodes[4:]])
    view.sources[0] |= {"name": names[0], "detail": names[1]}
    positions = [Position(name, float(i), 1.0) for i, name in enumerate(names[:3])]
    view.publish(
        Solution((*positions, Position(names[3], status=Status.SILENT)), "auto", survey=Survey(next_anchor=names[1]))
    )
    browser.get(url)
    says(browser, "#advice", names[1])
    for name in names:
        next(
            b for b in browser.find_elements("css selector", "#nodes button") if b.get_attribute("title") == name
        ).click()
        says(browser, "#selection", f"{name}\n")
        assert "Links" in find(browser, "#selection").text
    assert browser.find_elements("css selector", "main img, #advice b, #nodes b, #selection b") == []


def test_two_thousand_nodes_can_be_searched(browser, url, view):
    view.publish(made_up_solution(simulate(nodes=2000), 10))
    browser.get(url)
    says(browser, "#summary", "of 2,000 placed")
    until(browser, lambda: painted_share(browser, "#map-canvas") > 0.03)
    find(browser, "#search").send_keys("1999")
    assert [button.text for button in browser.find_elements("css selector", "#nodes button")] == ["n1999"]


def test_zero_has_no_sign(browser, url):
    browser.get(url)
    script = "return import('./static/dom.js').then(({ fixed }) => [fixed(-0.04), fixed(-0.06), fixed(-0.4, 0)])"
    assert browser.execute_script(script) == ["0.0", "\N{MINUS SIGN}0.1", "0"]


def test_a_building_is_shown_a_floor_at_a_time(browser, url, view):
    view.publish(with_node_at(5, 15))
    browser.get(url)
    shows(browser, BLUE, 5, 15)
    assert not find(browser, "#floor").is_displayed()
    downstairs = (replace(position, floor=0, floor_probability=1.0) for position in with_node_at(5, 15).positions)
    view.publish(Solution((*downstairs, Position("up", 13.0, 7.0, floor=1, floor_probability=0.9)), "auto"))
    says(browser, "#floor", "Floor 1")
    assert colour_at(browser, 5, 15) == BLUE != colour_at(browser, 13, 7)
    Select(find(browser, "#floor")).select_by_value("1")
    shows(browser, BLUE, 13, 7)
    assert colour_at(browser, 5, 15) != BLUE
    find(browser, "#nodes [data-node=n]").click()
    says(browser, "#selection", "0 (100% likely)")
    shows(browser, BLUE, 5, 15)

"""The play page in Firefox, under Mozilla's driver: Playwright needs a Firefox of its own."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from gymleague.games.lookup import find_game
from gymleague.web.play.roster import Roster
from gymleague.web.play.server import make_app
from tests.support.browser import Line, program, require, serving
from tests.support.tab import LEFTMOST

pytestmark = pytest.mark.xdist_group("firefox")


@pytest.fixture(scope="module")
def driver(pytestconfig, tmp_path_factory):
    require("Firefox", pytestconfig)
    folder = tmp_path_factory.mktemp("firefox")
    files = {"gecko_log": str(folder / "firefox.log"), "workspace": str(folder)}
    driver = Marionette(bin=program("Firefox"), headless=True, port=0, **files)
    try:
        driver.start_session()
        driver.timeout.implicit = 20
        yield driver
    finally:
        driver.cleanup()


def find(driver, selector):
    return driver.find_element(By.CSS_SELECTOR, selector)


def expect(driver, selector, *texts):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    Wait(driver, 20).until(
        lambda _: driver.execute_script(script, [selector]) == list(texts),
        message=f"{selector} never read {texts}",
    )


def test_a_game_is_won_by_mouse_and_keys_through_a_lost_reply_and_a_reload(driver):
    line = Line(make_app(Roster(find_game("connect_four"), [LEFTMOST])))
    with serving(line) as address:
        driver.navigate(address)
        line.drop = "reply"
        find(driver, '.target.legal[data-column="3"] .disc').click()
        expect(driver, "#log li", *"da")
        driver.refresh()
        find(driver, '.target.legal[data-column="3"] .disc').click()
        expect(driver, "#log li", *"dada")
        for key, log in [(Keys.SPACE, "dadada"), (Keys.ENTER, "dadadad")]:
            driver.actions.sequence("key", "keyboard").send_keys(key).perform()
            expect(driver, "#log li", *log)
        expect(driver, "#status", "You win")
        assert len(driver.find_elements(By.CSS_SELECTOR, ".winning")) == 4


def test_a_continuous_action_is_made_with_named_sliders(driver):
    with serving(Roster(find_game("envs/sumo.py:env", render=True), ["random"])) as address:
        driver.navigate(address)
        find(driver, '[aria-label="forwards, slider"]').send_keys(Keys.END)
        find(driver, "#controls button").click()
        expect(driver, "#log .seat0", "forwards: 1, to the left: 0")
        assert find(driver, "#scene img").get_property("naturalWidth") == 360

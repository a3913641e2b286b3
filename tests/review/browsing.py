"""Reading and driving the page in a browser."""

from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait


def every(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return [" ".join(text.split()) for text in browser.execute_script(script, selector)]


def said(browser, selector="main"):
    return " ".join(texts(browser, selector))


def until(browser, condition):
    return WebDriverWait(browser, 90, 0.05, [WebDriverException]).until(lambda _: condition())


def reload_until(browser, condition):
    wait = WebDriverWait(browser, 90, 0.3, [WebDriverException])
    return wait.until(lambda _: browser.refresh() or condition())


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def click(browser, text, within=None):
    """Click the button or link with this text, in the list item that holds `within`."""
    scope = f'//*[contains(@class, "item")][.//h3[contains(., "{within}")]]' if within else "//main"
    path = f'{scope}//*[self::button or self::a or self::summary][normalize-space() = "{text}"]'
    until(browser, lambda: browser.find_element("xpath", path).click() or True)


def try_out(browser, site, given):
    browser.get(f"{site.url}/try")
    browser.execute_script("document.querySelector('textarea').value = arguments[0]", given)
    press(browser, "/")
    keys = ActionChains(browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER)
    keys.key_up(Keys.CONTROL).perform()
    return until(browser, lambda: texts(browser, ".verdict h2"))[0]

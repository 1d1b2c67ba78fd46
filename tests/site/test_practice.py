"""The interview bank on the site."""

from collections import Counter

from playwright.sync_api import expect

from mcp_lab.notebook.language import available, translate
from mcp_lab.practice.interview import bank, views
from scripts.website.build import folder
from tests.site.support import PHONE, in_each_language

# Goes through a topic as a reader would, and notes what can be seen at each step.
WALK = """async link => {
  const seen = (within, selector) => [...within.querySelectorAll(selector)]
    .filter(each => each.checkVisibility());
  const texts = (within, selector) => seen(within, selector).map(each => each.textContent.trim());
  const questions = [];
  while (link) {
    await new Promise(done => {
      addEventListener("hashchange", done, { once: true });
      link.click();
    });
    const [shown, ...others] = seen(document, ".question");
    const question = {
      id: shown.id,
      others: others.length,
      ask: texts(shown, ".ask > p > b"),
      code: texts(shown, ".ask > pre"),
      arrows: seen(shown, ".arrow").length,
      given_away: texts(shown, ".why, .model > p, .follow-up, .sources"),
      options: [],
      steps: [],
    };
    for (const option of seen(shown, ".option")) {
      option.querySelector("summary").click();
      question.options.push([...texts(option, "summary span"), ...texts(shown, ".why p")]);
      question.fix = texts(option, ".why pre")[0] ?? question.fix;
      if (option.nextElementSibling) option.open = false;
    }
    for (let fold; fold = seen(shown, ".model:not([open])")[0]; ) {
      const asked = texts(fold.parentElement, ":scope > p, :scope > .ask > p > b");
      fold.querySelector("summary").click();
      question.steps.push([...asked, ...texts(fold, ":scope > p, :scope > fieldset label")]);
    }
    question.links = seen(shown, ".sources a").map(each => each.href);
    question.width = document.documentElement.scrollWidth;
    const targets = seen(shown, ".option > summary, .model > summary, label, .steps a");
    question.lowest = Math.min(...targets.map(each => each.offsetHeight));
    questions.push(question);
    link = shown.querySelector("[rel=next]");
  }
  return questions;
}"""


def shown(text):
    return text.replace("`", "")


def check(seen, question, language, edition):
    assert (seen["others"], seen["given_away"]) == (0, [])
    assert seen["ask"] == [shown(question.ask)]
    assert seen["code"] == ([question.code.strip()] if question.code else [])
    assert (seen["arrows"] > 0) == (question.kind == "trace")
    for (text, explanation), option in zip(seen["options"], question.options, strict=True):
        verdict = translate("✓ Correct." if option.right else "✗ Not quite.", "site", language)
        assert text == shown(option.text)
        assert explanation.startswith(verdict) and explanation.endswith(shown(option.why))
    if question.code:
        assert seen["fix"] == views.fix(question).strip()
    if not question.options:
        assert len(seen["steps"]) == 2
        for (asked, *answer), step in zip(seen["steps"], question.steps, strict=True):
            assert asked.endswith(shown(step.ask))
            assert answer == [shown(text) for text in (step.answer, *step.points)]
    lesson = [] if question.beyond else [f"{edition}notebooks/{question.notebook}.html"]
    assert seen["links"] == [*lesson, question.spec_url]
    assert seen["width"] <= PHONE["width"]
    assert seen["lowest"] >= 44


@in_each_language
def test_every_question_is_reached_by_its_topic_and_marked(page, address, language, monkeypatch):
    monkeypatch.setenv("MCP_LAB_LANG", language)
    page.set_viewport_size(PHONE)
    page.goto(f"{folder(language)}practice.html")
    reached = []
    for link, topic in zip(page.locator(".topics a").all(), bank.topics(), strict=True):
        expect(link).to_be_visible()
        for seen, question in zip(link.evaluate(WALK), bank.select(topic), strict=True):
            assert seen["id"] == question.id
            check(seen, question, language, address + folder(language))
            reached.append(question.id)
        page.locator(":target .onward").click()
    assert Counter(reached) == Counter(question.id for question in bank.all_questions())


def test_an_option_looks_the_same_as_the_others_until_it_is_chosen(page):
    page.goto(f"practice.html#{bank.select(kind='choice')[0].id}")
    looks = page.locator(":target .option").evaluate_all(
        """options => options.map(each => getComputedStyle(each))
             .map(style => [style.color, style.borderColor, style.backgroundColor].join())"""
    )
    assert len(looks) == 4 and len(set(looks)) == 1


def test_the_keyboard_is_enough_and_nothing_is_kept(page):
    first, second = bank.select(bank.topics()[0])[:2]
    page.goto("practice.html")
    stored = page.context.storage_state(indexed_db=True)
    page.locator(".topics a").first.press("Enter")
    expect(page.locator(f"#{first.id}")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".why:visible")).to_contain_text(shown(first.options[0].why))
    page.locator(":target [rel=next]").press("Enter")
    expect(page.locator(f"#{second.id}")).to_be_focused()
    page.go_back()
    expect(page.locator(f"#{first.id}")).to_be_visible()
    expect(page.locator(".why:visible")).to_have_count(0)
    assert page.context.storage_state(indexed_db=True) == stored
    assert page.evaluate("sessionStorage.length") == 0


def test_the_language_switch_keeps_the_question(page, address):
    question, other = bank.select(kind="trace")[0], available()[1]
    page.set_viewport_size(PHONE)
    page.goto(f"practice.html#{question.id}")
    for option in page.locator(":target .option > summary").all():
        option.click()
    page.locator(":target .onward").scroll_into_view_if_needed()
    page.locator(f"a[hreflang={other}]:visible").first.click()
    expect(page).to_have_url(f"{address}{folder(other)}practice.html#{question.id}")
    expect(page.locator(f"#{question.id}")).to_be_visible()


def test_an_address_that_names_no_question_shows_the_topics(page):
    page.goto("practice.html#no-such-question")
    expect(page.locator(".topics a:visible")).to_have_count(len(bank.topics()))

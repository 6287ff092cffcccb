"""The page, open in headless Chromium."""

import re

import numpy as np
import pandas as pd
import pytest
from chromium import open_chromium
from sklearn import metrics

import tinynn as tn

# Gives the text that lies outside the sheet, or outside its chart.
STRAY_TEXT = """() => [...document.querySelectorAll("svg text, td, figcaption, p, h1")]
    .filter(each => {
        const own = each.getBoundingClientRect();
        const frame = (each.closest("svg, figure") ?? document.body).getBoundingClientRect();
        return own.left < frame.left - 1 || own.right > frame.right + 1;
    }).map(each => each.textContent)"""
A4 = {"width": 673, "height": 1000}  # within the margins


@pytest.fixture(scope="module")
def tab():
    with open_chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens an explanation as it prints. It must fit, log nothing, and ask for nothing."""
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "request": lambda asked: asked.url.endswith("report.html") or faults.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(explanation):
        explanation.save(tmp_path / "report.html")
        tab.set_viewport_size(A4)
        tab.emulate_media(media="print")
        tab.goto((tmp_path / "report.html").as_uri())
        assert tab.evaluate(STRAY_TEXT) == []
        assert not re.search(r"\b(nan|inf)\b", explanation.html)
        return " ".join(tab.inner_text("body").split())

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def cells(tab, heading):
    """Returns the text of the table in the section with this heading."""
    rows = tab.locator("section", has=tab.locator("h2", has_text=heading)).locator("tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText))")


def number(text):
    return float(text.replace(",", "").removesuffix("%"))


def test_a_regressions_page_agrees_with_the_models_own_calls(visit, tab, case):
    model, X, y = case()
    X.index += 1000
    text = visit(tn.explain(model, X, y))
    assert tab.title() == "How the model predicts price"
    assert tab.locator(".notice").count() == 0
    errors = np.abs(model.predict(X) - y.to_numpy())
    assert f"is off by {errors.mean():.1f} on average" in text
    assert f"Variation explained {model.score(X, y):.1%} 0%" in text
    assert "The model does not read same." in text and "were held out at random" in text
    assert sorted(tab.locator("figcaption").all_inner_texts()[:3]) == ["age", "area", "town"]
    low, high = model.predict_interval(X, 0.8)
    assert ["80%", f"{((low <= y) & (y <= high)).mean():.0%}"] in [
        row[:2] for row in cells(tab, "How close")
    ]

    worst = cells(tab, "most wrong")
    assert [int(row[0]) for row in worst] == list(1000 + np.argsort(-errors)[:10])
    for _, _, predicted, reasons in worst:
        moves = map(number, re.findall(r"^[-+][\d.,]+$", reasons, re.M))
        assert model.predict(X).mean() + sum(moves) == pytest.approx(number(predicted), abs=0.3)


@pytest.mark.parametrize(("positive", "named"), [(None, "dear"), ("fair", "fair")])
def test_two_classes_get_precision_and_recall_by_threshold(visit, tab, case, positive, named):
    model, X, y = case("two classes")
    weights = np.arange(500) % 3
    text = visit(tn.explain(model, X, y, positive=positive, sample_weight=weights))
    assert f"--positive {named}" in text and "nothing here speaks against them" in text
    chances = model.predict_proba(X)[:, list(model.classes_).index(named)]
    rows = cells(tab, "the line")
    assert len(rows) >= 9
    for threshold, _, recall, precision in rows:
        given = {"y_true": y == named, "y_pred": chances >= number(threshold) / 100}
        for shown, measure in (
            (recall, metrics.recall_score),
            (precision, metrics.precision_score),
        ):
            expected = 100 * measure(**given, sample_weight=weights)
            assert number(shown) == pytest.approx(expected, abs=0.51)
    assert [row[1] for row in cells(tab, "most wrong")].count(named) == 5


def test_chances_that_are_off_are_called_so(case):
    model, X, y = case("two classes")
    assert (
        "more than luck would give" in tn.explain(model, X, y.mask(X.index % 4 == 0, "dear")).html
    )


def test_many_classes_are_listed_with_one_that_the_model_never_saw(visit, tab, case):
    model, X, y = case("many classes")
    y = y.astype(str).mask(X.index < 20, "new")
    visit(tn.explain(model, X, y))
    rows = {row[0]: row[1:] for row in cells(tab, "Which classes")}
    assert next(iter(rows)) == "new" and rows["new"][:3] == ["20", "0%", "never named"]
    assert rows["b"][1] == f"{(model.predict(X)[y == 'b'] == 'b').mean():.0%}"
    assert tab.locator(".legend").first.inner_text().split() == ["abc"]


def test_without_y_there_are_effects_and_examples_but_no_scores(visit, tab, case, kind):
    model, X, _ = case(kind)
    assert "not scored here" in visit(tn.explain(model, X))
    assert len(tab.locator("h2").all()) == 3
    assert len(cells(tab, "Why does a row")) == 10


@pytest.mark.parametrize("rows", [1, 3])
def test_a_table_of_a_few_rows_still_gets_a_page(visit, case, kind, rows):
    model, X, y = case(kind)
    assert f"looks at it on {rows} row" in visit(tn.explain(model, X[:rows], y[:rows]))


def test_names_and_categories_stay_text(visit, tab, quick):
    texts = [
        "<script>console.log(1)</script>",
        '"><img src=x onerror=console.log(2)>',
        "</svg></style><!-- &amp;",
        "\u202egnirts \udc80\x00" + "W" * 300,
    ]
    chance = np.random.default_rng(0)
    codes, x = chance.integers(0, 4, 300), chance.normal(size=300)
    X = {texts[0]: [texts[code] for code in codes], texts[1]: x, texts[3]: x**2}
    y = {texts[2]: np.where(codes + x + x**2 + chance.normal(size=300) > 4, texts[1], texts[0])}
    explanation = tn.explain(tn.Classifier(**quick).fit(X, y), X, y)
    text = visit(explanation)
    assert all(each in text for each in texts[:3]) and "?gnirts ??WWW" in text
    assert tab.locator("script, img").count() == 0

    tab.set_content(f"<p>A cell's output:</p>{explanation._repr_html_()}")
    assert tab.frame_locator("iframe").locator("h1").inner_text().endswith(texts[2])
    assert tab.locator("body > *").count() == 2


def test_a_wide_table_lists_its_leading_columns_and_prints_on_a_few_sheets(visit, tab):
    X = np.random.default_rng(0).normal(size=(600, 60))
    y = X @ np.geomspace(5, 0.1, 60)
    text = visit(tn.explain(tn.Regressor((), n_networks=1).fit(X[:400], y[:400]), X[400:], y[400:]))
    assert len(cells(tab, "What matters")) == 15 and "Not shown: 45 columns" in text
    assert tab.locator("figcaption").count() == 8
    assert 3 <= len(re.findall(rb"/Type /Page\b", tab.pdf(format="A4"))) <= 5


def notices(model, X, y=None):
    return re.findall(r'class="notice"><strong>(.*?)</strong>', tn.explain(model, X, y).html)


def test_the_page_says_when_its_rows_may_be_the_training_rows(case, training_rows):
    model, X, y = case()
    warning = ["These may be the training rows."]
    assert notices(model, *training_rows) == notices(model, training_rows[0]) == warning
    assert notices(model, pd.concat([X, training_rows[0]])) == warning
    assert notices(model, pd.concat([X, X]), pd.concat([y, y])) == []
    some = training_rows[0][:300]
    assert notices(model, some, model.predict(some)) == warning  # they score too well


def test_the_page_warns_of_a_useless_model_of_strange_rows_and_of_a_leak(case):
    model, X, y = case()
    assert "not clearly better" in notices(model, X, y[::-1])[0]
    assert notices(model, X.assign(town="Elm")) == [
        "100% of the rows have a value unlike any in training,"
    ]
    assert "A possible leak." in notices(model, X.assign(idle=y), y)


def test_importances_that_come_from_impossible_rows_are_called_exaggerated():
    a, gap, other = np.random.default_rng(0).normal(size=(3, 900))
    X, y = pd.DataFrame({"in": 5 * a + gap, "out": 5 * a, "other": other}), gap + other
    model = tn.Regressor((), n_networks=1, steps=3000, rate=0.05).fit(X[:600], y[:600])
    page = tn.explain(model, X[600:], y[600:]).html
    assert "Some figures are exaggerated." in page
    assert page.count("Its size is exaggerated") == 2 and page.count("<figcaption>") == 3

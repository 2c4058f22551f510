import sys

import pytest
import pytest_lsp
from command_line import BIRDS, birds_csv, write
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_lsp.fixture(
    scope="module", loop_scope="module", config=ClientServerConfig([sys.executable, "-m", "ldaspec", "lsp"])
)
async def client(lsp_client: LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def uri(tmp_path):
    write(tmp_path / "birds.csv", birds_csv().replace("tail", "tail (mm)"))
    return (tmp_path / "birds.lda").as_uri()


async def published(client, uri):
    await client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    return list(client.diagnostics[uri])


async def opened(client, uri, text):
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "lda", 1, text)))
    return await published(client, uri)


async def at_the_bar(client, uri, typed):
    """Opens a spec that ends with these lines, in which `|` is the cursor."""
    before = (BIRDS + typed).partition("|")[0]
    await opened(client, uri, BIRDS + typed.replace("|", ""))
    return types.TextDocumentIdentifier(uri), types.Position(before.count("\n"), len(before.rpartition("\n")[2]))


async def test_mistakes_are_marked_in_utf16_units_and_clear_when_fixed(client, uri):
    found = await opened(client, uri, BIRDS.replace("\n", "\r\n") + 'label wing = "🐦", wign = "W"\r\ncv lo')
    assert [(one.range.start.line, one.range.start.character, one.range.end.character) for one in found] == [
        (2, 19, 23),
        (3, 3, 5),
    ]
    assert "did you mean `wing`?" in found[0].message
    change = types.TextDocumentContentChangeWholeDocument(BIRDS)
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
    )
    assert await published(client, uri) == []


async def test_a_mistake_in_an_included_file_is_shown_on_the_include(client, uri, tmp_path):
    write(tmp_path / "base.lda", "\ncv lo")
    [found] = await opened(client, uri, BIRDS + 'include "base.lda"')
    assert found.range.start.line == 2
    assert found.message.startswith("base.lda:2:4: ")


async def test_shared_settings_need_no_data(client, uri):
    assert await opened(client, uri, "seed 2") == []


@pytest.mark.parametrize(
    ("typed", "offered", "absent"),
    [
        ("pri|", {"priors", "predictors"}, {"wing"}),
        ("priors |", {"equal", "robin", "wren"}, {"priors"}),
        ("cv |", {"loo", "kfold", "permutations"}, {"repeats"}),
        ("cv kfold(5, |", {"repeats"}, {"permutations", "loo"}),
        ("cv kfold(5), |", {"permutations"}, {"repeats", "loo"}),
        ("method qda, lda(shrinkage = |)", {"auto"}, {"name"}),
        ("method lda(predictors = [wing, |", {"`tail (mm)`"}, {"shrinkage"}),
        ("derive span = 2 * wing\npredictors wing,\n    |", {"wing", "span", "except"}, {"seed"}),
        ("predictors `ta|", {"`tail (mm)`"}, set()),
        ("where log(|", {"wing", "is_missing"}, {"lda.cv.accuracy"}),
        ("method qda\nexpect qda.cv.|", {"qda.cv.accuracy"}, {"lda.cv.accuracy", "wing"}),
        ("expect anova[wing, |", {"wilks", "p"}, {"wing"}),
        ("expect lda.cv.confusion[|", {"robin"}, {"means"}),
        ('title "pri|"', set(), {"priors"}),
        ("# pri|", set(), {"priors"}),
    ],
)
async def test_completion(client, uri, typed, offered, absent):
    items = await client.text_document_completion_async(types.CompletionParams(*await at_the_bar(client, uri, typed)))
    labels = {item.label for item in items}
    assert offered <= labels
    assert not absent & labels


async def test_completion_replaces_the_whole_dotted_name(client, uri):
    items = await client.text_document_completion_async(
        types.CompletionParams(*await at_the_bar(client, uri, "expect lda.cv.|"))
    )
    assert items[0].text_edit.range == types.Range(types.Position(2, 7), types.Position(2, 14))


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("PRI|ORS equal", "How likely each group is"),
        ("cv kfold(5, rep|eats = 2)", "The default is `1`"),
        ("method q|da", "Quadratic"),
        ("expect lda.cv.ka|ppa > 0", "Cohen's kappa"),
        ("id ri|ng", "R1, R2"),
    ],
)
async def test_hover(client, uri, typed, words):
    hover = await client.text_document_hover_async(types.HoverParams(*await at_the_bar(client, uri, typed)))
    assert words in hover.contents.value


async def test_formatting(client, uri):
    request = types.DocumentFormattingParams(types.TextDocumentIdentifier(uri), types.FormattingOptions(4, True))
    await opened(client, uri, "seed 2\nCV  loo")
    whole = types.Range(types.Position(0, 0), types.Position(1, 7))
    assert list(await client.text_document_formatting_async(request)) == [types.TextEdit(whole, "seed 2\ncv loo\n")]
    await opened(client, uri, "cv kfold(")
    assert not await client.text_document_formatting_async(request)

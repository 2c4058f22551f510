"""The language server: diagnostics, completion, hover and formatting."""

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ldaspec.editor.documents import OpenSpec
from ldaspec.editor.suggestions import Item, Suggestion, suggestions_at, word_at
from ldaspec.errors import LdaspecError
from ldaspec.language.layout import laid_out
from ldaspec.version import VERSION

server = LanguageServer("ldaspec", VERSION)


def _opened(uri: str) -> OpenSpec:
    return OpenSpec(server.workspace.get_text_document(uri))


def _publish(uri: str, diagnostics: list[types.Diagnostic]) -> None:
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))


def _markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def did_open_or_change(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    _publish(uri, _opened(uri).diagnostics(typing=isinstance(params, types.DidChangeTextDocumentParams)))


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def did_save(params: types.DidSaveTextDocumentParams) -> None:
    # Any of the open specs may include the one that was saved.
    for uri, document in server.workspace.text_documents.items():
        _publish(uri, OpenSpec(document).diagnostics(typing=False))


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def did_close(params: types.DidCloseTextDocumentParams) -> None:
    _publish(params.text_document.uri, [])


def _around(params: types.CompletionParams | types.HoverParams) -> tuple[str, types.Range, list[Suggestion]]:
    """The word at the cursor, its place, and all that could stand there."""
    document = _opened(params.text_document.uri)
    offset = document.offset(params.position)
    word = word_at(document.text, offset)
    start, end = word or (offset, offset)
    suggestions = suggestions_at(document.text, start, document.draft.spec, document.columns) if word else []
    return document.text[start:end], document.range(start, end), suggestions


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "(", "[", "`"]))
def complete(params: types.CompletionParams) -> list[types.CompletionItem]:
    _, place, suggestions = _around(params)
    return [
        types.CompletionItem(
            suggestion.text,
            kind=suggestion.kind,
            documentation=_markdown(suggestion.doc) if suggestion.doc else None,
            sort_text=f"{position:06}",
            text_edit=types.TextEdit(place, suggestion.text + (" = " if suggestion.kind == Item.Property else "")),
        )
        for position, suggestion in enumerate(suggestions)
    ]


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hover(params: types.HoverParams) -> types.Hover | None:
    word, place, suggestions = _around(params)
    docs = [one.doc for one in suggestions if one.doc and one.text.casefold() == word.casefold()]
    return types.Hover(_markdown(docs[0]), place) if docs else None


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def format_document(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    document = _opened(params.text_document.uri)
    try:
        tidy = laid_out(document.source)
    except LdaspecError:
        return []
    return [] if tidy == document.text else [types.TextEdit(document.range(0, len(document.text)), tidy)]

"""How many statements a change runs, and that what a writer remembers stays true."""

from contextlib import contextmanager

from sqlalchemy import Engine, event

from indexer.access.editing import Editor
from indexer.catalog import statements, tables, verdicts
from indexer.catalog.verdicts import Verdict
from indexer.pipeline.waiting import finish_work
from tests.scenes import upload


@contextmanager
def recording():
    run = []

    def note(_connection, _cursor, statement, *_):
        run.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    yield run
    event.remove(Engine, "before_cursor_execute", note)


def test_an_edit_and_an_upload_run_few_statements(postgresql_library):
    library = postgresql_library
    id = upload(library, "ana", "dog", tags=["Rex"])
    finish_work(library)
    library.index.show_now = lambda _: None
    with recording() as edit:
        Editor(library, "ana").tag([id], add=["Garden"])
    with recording() as added:
        upload(library, "ana", "cat", tags=["Garden"])
    assert 10 < len(edit) <= 26
    assert 10 < len(added) <= 34


def test_a_writer_reads_rows_again_only_after_it_has_changed_them(library):
    id = upload(library, None, "dog", tags=["Rex"])
    with library.catalog.writing() as connection:
        assert verdicts.by_photo(connection, [id])[id].keys() == {"rex"}
        assert statements.load(connection, [id])
        verdicts.write(connection, {(id, "garden"): Verdict("Garden", "added")})
        with recording() as run:
            assert verdicts.by_photo(connection, [id])[id].keys() == {"rex", "garden"}
            assert statements.load(connection, [id])
        assert len(run) == 1
        connection.execute(tables.photos.delete())
        assert not (verdicts.by_photo(connection, [id]) or statements.load(connection, [id]))

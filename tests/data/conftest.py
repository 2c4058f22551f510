"""Opens data as the engine does, and gathers its batches into plain arrays."""

from types import SimpleNamespace

import numpy as np
import pytest

from ldaspec.data.new_cases import open_new
from ldaspec.data.schema.roles import inspect
from ldaspec.data.training import open_training
from ldaspec.engine.executors import Threads
from ldaspec.errors import LdaspecError
from ldaspec.language.load import spec_from_text


def gather(dataset):
    batches = [batch for partition in dataset.partitions for batch in partition.batches()]

    def joined(take):
        parts = [take(batch) for batch in batches]
        return None if not parts or parts[0] is None else np.concatenate(parts)

    flags = ("x", "group", "kept", "complete", "used", "unseen_level", "weight", "subject")
    return SimpleNamespace(
        dataset=dataset,
        batches=batches,
        labels=dataset.labels,
        rows=dataset.rows,
        columns=[column.name for column in dataset.layout.columns],
        ids=[id for batch in batches for id in batch.ids(np.arange(len(batch.kept))).to_pylist()],
        places=[batch.locate(row) for batch in batches for row in range(len(batch.kept))],
        notice=lambda code: " ".join(notice.message for notice in dataset.notices if notice.code == code),
        folds=lambda name: joined(lambda batch: batch.fold_keys[name]).tolist(),
        **{name: joined(lambda batch, name=name: getattr(batch, name)) for name in flags},
    )


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, content, name="d.csv"):
        (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.path / name

    def spec(self, *lines):
        return spec_from_text("\n".join(lines), folder=self.path)

    def open(self, *lines, table=None, executor=None, **options):
        spec = self.spec(*lines)
        return gather(open_training(spec, inspect(spec, table), executor or Threads(2), **options))

    def read(self, content, *lines, options="", **more):
        """Reads `content` as d.csv, with `group g` unless a line has its own."""
        self.write(content)
        group = [] if any(line.startswith("group ") for line in lines) else ["group g"]
        return self.open(f'data "d.csv"{options and ", " + options}', *group, *lines, **more)

    def refusal(self, *arguments, how=None, **options):
        with pytest.raises(LdaspecError) as caught:
            (how or self.read)(*arguments, **options)
        return str(caught.value)

    def new(self, training, *lines, content=None, table=None, needed=None, **options):
        """Opens the spec's `validate` or `predict`, or else `table`, in the layout of `training`."""
        if content is not None:
            self.write(content, "new.csv")
        self.write(training)
        group = [] if any(line.startswith("group ") for line in lines) else ["group g"]
        spec = self.spec('data "d.csv"', *group, *lines)
        layout = open_training(spec, inspect(spec), Threads(1)).layout
        source = table
        if table is None:
            source = spec.validations[0].source if spec.validations else spec.predictions[0].source or spec.predictions
        needed = range(len(layout.columns)) if needed is None else needed
        return gather(open_new(spec, source, layout, needed, Threads(2), labelled=bool(spec.validations), **options))


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)

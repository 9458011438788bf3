from pathlib import Path

import pytest
from support import write

from runtally.plugin.files.text import hash_file
from runtally.plugin.files.unchanged import require_as_recorded
from runtally.records.errors import RunFailed


@pytest.mark.parametrize("change", [lambda path: path.write_text("another build"), Path.unlink])
def test_a_file_may_be_written_again_but_not_changed(change):
    path = Path(write("program", "one build")).absolute()
    recorded = [hash_file(path)]
    path.write_text("one build")
    require_as_recorded(recorded)
    change(path)
    with pytest.raises(RunFailed, match="program: changed after the run began"):
        require_as_recorded(recorded)

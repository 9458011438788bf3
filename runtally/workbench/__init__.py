"""The Python API. The command line and the app are both built on it.

`Workbench` has one module for each kind of work: `running`, `reading`, `comparing`, `deciding` and
`keeping`. What they share is in `base`.
"""

from runtally.workbench.comparing import Comparing
from runtally.workbench.deciding import Deciding
from runtally.workbench.keeping import Keeping
from runtally.workbench.reading import Reading
from runtally.workbench.running import Running


class Workbench(Running, Reading, Comparing, Deciding, Keeping):
    """A store and a configuration, each found as the command line finds it unless given.

    It keeps no file open, creates nothing until a run starts, and may be shared between threads.
    """

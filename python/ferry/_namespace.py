"""Every name of `ferry` that concerns arrays."""

# ruff: noqa: F403
from ferry._constants import *
from ferry._creation import *
from ferry._dtypes import *
from ferry._elementwise import *
from ferry._files import *
from ferry._histograms import *
from ferry._indexing import *
from ferry._joining import *
from ferry._manipulation import *
from ferry._pointwise import *
from ferry._products import *
from ferry._ranges import *
from ferry._reductions import *
from ferry._sets import *
from ferry._signal import *
from ferry._sorting import *
from ferry._statistics import *
from ferry._ufunc import ufunc as ufunc

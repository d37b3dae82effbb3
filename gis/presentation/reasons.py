"""Why a point was rejected, and what the others were taken to be, in plain words."""

from __future__ import annotations

from ...core.base.results import Account, Reason
from ..framework import tr

ACCOUNTS = {
    Account.POLYLINE: tr("Points fitted with straights and corners: {count}."),
    Account.CURVE: tr("Points fitted with a smooth curve: {count}."),
    Account.EXACT: tr("Points joined as they are, since they show a drawn shape rather than noise: {count}."),
}
PHRASES = {
    Reason.OFF_LINE: tr("Too far from the line"),
    Reason.BURST: tr("In a burst that leaps off the line and back"),
    Reason.WILD: tr("A wild fix, far from its neighbours"),
    Reason.CLUTTER: tr("Clutter, on no line"),
    Reason.STOP: tr("Taken during a stop"),
    Reason.COLD_START: tr("Taken before the receiver had settled"),
    Reason.TOO_FAST: tr("Reached at an impossible speed"),
    Reason.DISPLACED: tr("In a run that is shifted as a whole"),
    Reason.DROPPED: tr("Dropped by its role"),
}

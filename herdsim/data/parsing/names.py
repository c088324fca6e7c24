"""The names that columns go by, and what a name says of its column."""

import re

from herdsim.data.options import HOURS_IN

_BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]\s*$")
_ZONE = re.compile("(utc|gmt)[0-9]*|(local|lmt)")
_UNIT = "|".join(unit for unit in HOURS_IN if unit not in ("s", "m") and HOURS_IN[unit] <= 1)


def _ways_to_name(nouns: str) -> list[str]:
    forms = ["{}id", "{}", "id{}", "{}name", "{}no", "{}nr", "{}number", "{}code", "{}serial"]
    return [form.format(noun) for form in forms for noun in nouns.split()]


# One animal may carry several of these in turn.
DEVICES = [*_ways_to_name("tag collar device track transponder pittag rfid"), "taglocalidentifier"]
ANIMALS = ["individuallocalidentifier", *_ways_to_name("animal individual bat bird")]
FRAMES = [*_ways_to_name("frame"), "frames", "frameidx", "frameindex"]
# Two of these are the parts of a time, and neither is all of it.
CLOCK_PARTS = {"hour", "hours", "min", "minute", "minutes", "sec", "secs", "second", "seconds"}

# Each role's names, as `key` spells them, the most trusted first.
_LISTED = {
    "id": " ".join([*ANIMALS[:5], "id", *ANIMALS[5:], *DEVICES, "name"]),
    "time": "timestamp datetime acquisitiontime fixtime gpstime time t ts times elapsed "
    "elapsedtime hours minutes seconds secs sec milliseconds",
    "date": "date fixdate gpsdate dates",
    "lon": "locationlong longitude lon long lng gpslongitude",
    "lat": "locationlat latitude lat gpslatitude",
    "x": "x easting utmeasting utmx xutm east xcoord",
    "y": "y northing utmnorthing utmy yutm north ycoord",
    "box": "box boxid loggerid logger readerid reader feederid feeder antenna antennaid station",
    "leader": "leaderid leader",
    "follower": "followerid follower",
    "leader_time": "leaderts leadertime",
    "follower_time": "followerts followertime",
    "first_occupied": "firstoccupied occupied occupationdate firstoccupation",
    "activity": "activity share readings count",
}
NAMES = {role: names.split() for role, names in _LISTED.items()}
# Movebank's format or herdsim's defines these, so no other column is their rival.
DEFINED = {"individuallocalidentifier", "locationlong", "locationlat", "box"}
DEFINED |= {"leaderid", "followerid"}


def key(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets."""
    return spelling(_BRACKETS.sub("", name))


def spelling(name: str) -> str:
    """A column's whole name without case or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def time_key(name: str) -> str:
    """The key of a time or a date without its zone or unit: `time` for UTC_Time or time_ms."""
    bare = _ZONE.sub("", key(name))
    unit = unit_in(name)
    return (
        bare if _BRACKETS.search(name) or unit not in HOURS_IN else bare.removesuffix(unit) or bare
    )


def zone_in(name: str) -> str:
    """Whether a name says "utc" or "local", or else nothing."""
    found = _ZONE.search(spelling(name))
    return "" if not found else "utc" if found[1] else "local"


def unit_in(name: str) -> str:
    """The unit in a name such as `x (km)`, `time_s`, `timeSec` or `seconds`, or nothing."""
    if key(name) in FRAMES or re.search(r"(?i)[(\[_ ]frames?\W*$", name):
        return "frame"
    found = _BRACKETS.search(name) or re.search(r"[_. ]([^\W_]+)$", name)
    found = found or re.fullmatch(f"(?:time|timestamp|t|elapsed)?({_UNIT})", key(name))
    return found[1].strip().lower() if found else ""

"""The usual ways to write a date and a time. Whether the day comes first is never a quiet guess."""

import re
from datetime import date
from itertools import pairwise

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.events.times import DAY, EARLIEST, LATEST
from stream.files.cells.values import is_blank
from stream.files.formats.grid import Cells, as_text, encoded, looked_up

NO_TIME, BAD_TIME = LATEST + 1, LATEST + 2

_SECOND = 1_000_000
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_YEARS_OF_FIXTURES = 2
_ISO_FORMATS = (
    "%Y-%m-%d",
    # Those of a fixed length parse eight times as fast.
    *(f"%Y-%m-%d{clock}" for clock in ("T%H:%M:%SZ", "T%H:%M:%S", " %H:%M:%S")),
    *(f"%Y-%m-%d{clock}" for clock in ("T%H:%M:%S%.fZ", "T%H:%M:%S%.f", " %H:%M:%S%.f")),
    "%+",
)
_CLOCK = (
    r"(?i)([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)?\s*(?:([ap])\.?(?:m\b\.?|$))?"
    r"\s*(?:z\b|utc|gmt)?\s*(?:([+-])([0-9]{2}):?([0-9]{2})?$)?"
)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_FILLERS = {"st", "nd", "rd", "th", "of", "at", "t", "年", "月", "日"}
ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class DatesInDoubt(Exception):
    """A file's dates fit more than one order. What follows depends on the other files."""

    def __init__(self, example: str, orders: list[str], keep_their_order: bool) -> None:
        both = sorted(orders[:2])
        self.orders, self.keep_their_order = orders, keep_their_order
        """The likeliest first; and whether the matches come in the same order in all."""
        self.doubt = f'dates such as "{example}" read both ' + " and ".join(
            ORDER_NAMES[order] for order in both
        )
        self.advice = "Pass " + " or ".join(f"--date-order {order}" for order in both) + "."


def times_in(column: pl.Series, date_order: str | None) -> tuple[Array, str | None]:
    """Microseconds, NO_TIME or BAD_TIME; and "dmy" or "mdy" if some date rules out the other."""
    if column.dtype in (pl.Date, pl.Datetime):
        times = column.dt.epoch("us").fill_null(NO_TIME).to_numpy()
        if column.has_nulls() or times.min() < EARLIEST or times.max() > LATEST:
            return np.where((times < EARLIEST) | (times > NO_TIME), BAD_TIME, times), None
        return times, None
    if column.dtype.is_numeric():
        return _from_numbers(column.cast(pl.Float64).fill_nan(None)), None
    codes, texts, shown = None, column, None
    if column.dtype != pl.String or 2 * column.head(1000).n_unique() < 1000:
        codes, texts = encoded(column)
    texts = as_text(texts).fill_null("").str.strip_chars()
    times = _from_iso(texts)
    if len(rest := np.flatnonzero(times == BAD_TIME)):
        times[rest] = _from_numbers(texts.gather(rest).cast(pl.Float64, strict=False), BAD_TIME)
    if len(rest := np.flatnonzero(times == BAD_TIME)):
        times, shown = _from_words(texts, rest, times, date_order)
    return times if codes is None else looked_up(times, codes), shown


def with_clock(days: Array, clocks: Cells) -> Array:
    """Adds a column of times of day, unless it holds something else."""
    offsets = [_clock_in(text) for text in clocks.texts]
    if BAD_TIME in offsets:
        return days
    added = clocks.spread([0 if offset == NO_TIME else offset for offset in offsets], "i8")
    are_days = (days > EARLIEST + 5 * DAY) & (days < LATEST - 5 * DAY) & (days % DAY == 0)
    return np.where(are_days, days + added, days)


def looks_like_a_date(text: str) -> bool:
    day = re.sub(_CLOCK, " ", text)
    return any(_day_in(day, order) < NO_TIME for order in ORDER_NAMES)


def _from_iso(texts: pl.Series) -> Array:
    """The commonest forms, without a Python call for each."""
    iso = pl.select(pl.when(texts.str.contains("^[0-9]{4}-")).then(texts)).to_series()

    def parsed(some: pl.Series, form: str) -> pl.Series:
        return some.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.epoch("us")

    # Failing to parse is slow, so the form that fits most of a sample goes first.
    sample = iso.head(100)
    first, *others = sorted(_ISO_FORMATS, key=lambda form: parsed(sample, form).null_count())
    times = parsed(iso, first)
    for form in others:
        if len(rest := (times.is_null() & iso.is_not_null()).arg_true()):
            times.scatter(rest, parsed(iso.gather(rest), form))
    found = times.fill_null(BAD_TIME).to_numpy()
    found = np.where((found < EARLIEST) | (found > LATEST), BAD_TIME, found)
    return np.where((texts == "").to_numpy(), NO_TIME, found)


def _from_numbers(numbers: pl.Series, empty: int = NO_TIME) -> Array:
    """A year, a spreadsheet's serial day, 20240504, or Unix seconds or milliseconds."""
    number = pl.col("number")
    whole = number.cast(pl.Int64, strict=False)

    def digits(form: str) -> pl.Expr:
        return whole.cast(pl.String).str.to_datetime(form, strict=False).dt.epoch("us")

    def within(low: float, high: float) -> pl.Expr:
        return number.is_between(low, high)

    days = number + (_SPREADSHEET_EPOCH - _EPOCH)
    kinds = [
        (within(1500, 2200) & (whole == number), pl.date(whole.clip(1, 9999), 1, 1).dt.epoch("us")),
        (within(3000, 99_999), (days * 86_400).round().cast(pl.Int64, strict=False) * _SECOND),
        (within(1e7, 3e7), digits("%Y%m%d")),
        (within(1e8, 1e10), (number * _SECOND).round().cast(pl.Int64, strict=False)),
        (within(1e11, 1e13), whole * 1000),
        (within(1e13, 3e13), digits("%Y%m%d%H%M%S")),
    ]
    frame = numbers.to_frame("number")
    present = frame.select(kind.any().alias(str(at)) for at, (kind, _) in enumerate(kinds)).row(0)
    times = [pl.when(k).then(time) for (k, time), any_ in zip(kinds, present, strict=True) if any_]
    rest = pl.when(number.is_null() | number.is_nan()).then(empty).otherwise(BAD_TIME)
    return frame.select(pl.coalesce(*times, rest).cast(pl.Int64)).to_series().to_numpy()


def _from_words(
    texts: pl.Series, rest: Array, known: Array, date_order: str | None
) -> tuple[Array, str | None]:
    chosen = texts.gather(rest)
    days = Cells.of(chosen.str.replace(_CLOCK, " "))
    clocks = Cells.of(chosen.str.extract(_CLOCK, 0)).parsed(_clock_in, "i8")
    readings = {}
    for order in [date_order] if date_order else _orders_for(days.texts):
        day = days.parsed(lambda text, order=order: _day_in(text, order), "i8")  # type: ignore[misc]
        time = day + np.where(clocks == NO_TIME, 0, clocks)
        time = np.where((clocks == BAD_TIME) | (time < EARLIEST) | (time > LATEST), BAD_TIME, time)
        readings[order] = known.copy()
        readings[order][rest] = np.where(day > LATEST, day, time)
    return _settled(readings, texts)


def _orders_for(texts: list[str]) -> list[str]:
    return ["dmy", "mdy", "ymd"] if any(_is_open(text) for text in texts) else ["dmy"]


def _is_open(text: str) -> bool:
    numbers = re.findall("[0-9]+", text)
    return len(numbers) == 3 and len(numbers[0]) <= 2


def _settled(readings: dict[str, Array], texts: pl.Series) -> tuple[Array, str | None]:
    """The one reading that fits the most dates."""
    misfits = {order: np.count_nonzero(times == BAD_TIME) for order, times in readings.items()}
    fits = [order for order in readings if misfits[order] == min(misfits.values())]
    spans = {o: np.ptp(t[t <= LATEST]) if (t <= LATEST).any() else 0 for o, t in readings.items()}
    # Two-digit years seldom come first, and no country writes month.day.year.
    if "ymd" in fits and fits[1:] and spans["ymd"] >= min(spans[order] for order in fits[:-1]):
        fits.pop()
    if fits[:2] == ["dmy", "mdy"] and not texts.str.contains(r"^\D*\d\d?[/ -]").any():
        fits.remove("mdy")
    fits.sort(key=spans.__getitem__)
    times = readings[fits[0]]
    rivals = [order for order in fits[1:] if not np.array_equal(times, readings[order])]
    if not rivals:
        is_shown = fits[0] != "ymd" and misfits.get("dmy", 0) != misfits.get("mdy", 0)
        return times, fits[0] if is_shown and len(readings) > 1 else None
    example = texts[int(np.argmax(times != readings[rivals[0]]))]
    orders = [fits[0], *rivals]
    ranks = (np.unique(readings[order], return_inverse=True)[1] for order in orders)
    raise DatesInDoubt(example, orders, all(np.array_equal(*pair) for pair in pairwise(ranks)))


def _day_in(text: str, order: str) -> int:
    if is_blank(text):
        return NO_TIME
    text = re.sub(r"\([^)]*\)", " ", text.lower().replace("??", "01"))
    numbers, month = re.findall("[0-9]+", text), None
    for word in re.findall(r"[^\W\d_]+", text):
        named = [n for n, name in enumerate(_MONTHS, 1) if word[2:] and name.startswith(word)]
        if named and not month:
            month = str(named[0])
        elif word not in _FILLERS and not any(day.startswith(word) for day in _WEEKDAYS):
            return BAD_TIME
    if len(numbers) == 1 and len(numbers[0]) == 8 and not month:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if month:
        numbers.insert(1, month)
        order = "ymd" if order == "ymd" else "dmy"
    if len(numbers) != 3 or max(map(len, numbers)) > 4:
        return BAD_TIME
    parts = dict(zip("ymd" if len(numbers[0]) == 4 else order, numbers, strict=True))
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        latest = date.today().year + _YEARS_OF_FIXTURES
        year = latest - (latest - year) % 100
    elif len(parts["y"]) != 4:
        return BAD_TIME
    try:
        return (date(year, int(parts["m"]), int(parts["d"])).toordinal() - _EPOCH) * DAY
    except ValueError:
        return BAD_TIME


def _clock_in(text: str) -> int:
    """The time since midnight in UTC."""
    if not (found := re.search(_CLOCK, text)):
        return NO_TIME
    hour, minute, second = (int(part or 0) for part in found.group(1, 2, 3))
    fraction, half, sign, zone_hours, zone_minutes = found.group(4, 5, 6, 7, 8)
    if hour > 24 or minute > 59 or second > 60:
        return BAD_TIME
    if half:
        hour = hour % 12 + 12 * (half.lower() == "p")
    ahead = int(f"{sign}1") * (60 * int(zone_hours) + int(zone_minutes or 0)) if sign else 0
    seconds = (60 * hour + minute - ahead) * 60 + second
    return seconds * _SECOND + int((fraction or "0")[:6].ljust(6, "0"))

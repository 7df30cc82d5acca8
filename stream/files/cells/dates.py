"""The usual ways to write a date and a time. Whether the day comes first is never a quiet guess."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from stream.accel.compiled import Array
from stream.columns.strings import StringColumn
from stream.errors import option
from stream.events import time_parser
from stream.events.times import DAY, EARLIEST, LATEST
from stream.files.cells.clocks import BAD_TIME, CLOCK, NO_TIME, Clocks
from stream.files.cells.values import is_blank
from stream.files.cells.words import plain
from stream.files.cells.zones import Zone
from stream.files.formats.grid import Cells, as_text, encoded, looked_up

_SECOND = 1_000_000
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_YEARS_OF_FIXTURES = 2
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.]+(?:Z|[+-][0-9:]+)?)?$"
_NUMBERS = re.compile(r"([0-9]{1,4})[-/. ]([0-9]{1,2})[-/. ]([0-9]{1,4})")
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag "
    "freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes "
    "miercoles jueves viernes sabado domingo lunedi martedi mercoledi giovedi venerdi sabato "
    "domenica segunda terca quarta quinta sexta feira maandag dinsdag woensdag donderdag vrijdag "
    "zaterdag zondag"
)
_FILLERS = {"st", "nd", "rd", "th", "of", "at", "t", "de", "del", "er", "um", "年", "月", "日"}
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
        self.advice = "Pass " + " or ".join(option("date_order", order) for order in both) + "."


class Times(NamedTuple):
    values: Array
    """Microseconds, or NO_TIME, BAD_TIME or BAD_ZONE."""
    zoned: Array = np.array(False)
    """Where they are known to be UTC."""
    clocked: Array = np.array(False)
    """Where a time of day is written, which frames and workbooks do for a bare date too."""
    exact: Array = np.array(False)
    """Where even midnight is a time of day."""
    order: str | None = None
    """Is "dmy" or "mdy" if some date rules out the other."""


def times_in(column: pl.Series, date_order: str | None, zone: Zone | None) -> Times:
    """`zone` only settles what an abbreviation such as CST means."""
    if column.dtype in (pl.Date, pl.Datetime):
        times = column.dt.epoch("us").fill_null(NO_TIME).to_numpy()
        if column.has_nulls() or times.min() < EARLIEST or times.max() > LATEST:
            times = np.where((times < EARLIEST) | (times > NO_TIME), BAD_TIME, times)
        zoned = bool(getattr(column.dtype, "time_zone", None))
        return Times(times, np.array(zoned), np.array(column.dtype != pl.Date))
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).fill_nan(None)
        return Times(_from_numbers(numbers), _are_unix(numbers), np.array(True))
    codes, texts = None, column
    if column.dtype != pl.String or 2 * column.head(1000).n_unique() < 1000:
        codes, texts = encoded(column)
    read = _from_texts(as_text(texts).fill_null("").str.strip_chars(), date_order, zone)
    if codes is None:
        return read
    real = read.values <= LATEST

    def spread(mask: Array) -> Array:
        is_mixed = mask[real].any() and not mask[real].all()
        return looked_up(mask, codes) if is_mixed else np.array(mask[real].any())

    masks = spread(read.zoned), spread(read.clocked), spread(read.exact)
    return Times(looked_up(read.values, codes), *masks, read.order)


def _from_texts(texts: pl.Series, date_order: str | None, zone: Zone | None) -> Times:
    times, order = np.where((texts == "").to_numpy(), NO_TIME, BAD_TIME), None
    if len(iso := texts.str.contains(_ISO).arg_true()):
        joined = texts.gather(iso).str.join("\n").cast(pl.Binary)[0]
        found, _ = time_parser.parse_column(*StringColumn.split(joined + b"\n").buffers)
        found[found == time_parser.NO_TIME] = BAD_TIME
        times[iso.to_numpy()] = found
    clocked = (texts.str.len_bytes() > len("2026-07-19")).to_numpy().copy()
    exact = clocked & texts.str.contains("(?:Z|:[0-9.]+[+-][0-9:]+)$").to_numpy()
    zoned = exact.copy()
    if len(rest := np.flatnonzero(times == BAD_TIME)):
        numbers = texts.gather(rest).cast(pl.Float64, strict=False)
        times[rest], zoned[rest] = _from_numbers(numbers, BAD_TIME), _are_unix(numbers)
        clocked[rest] = True
    if len(rest := np.flatnonzero(times == BAD_TIME)):
        written = Cells.of(texts.gather(rest).str.extract(CLOCK, 0))
        clocks = Clocks.of(written, zone)
        times, order = _from_words(texts, rest, times, clocks, date_order)
        times[rest] = clocks.in_utc(times[rest])
        clocked[rest], zoned[rest] = clocks.given, clocks.zoned
        exact[rest] = clocks.zoned
    return Times(times, zoned, clocked, exact, order)


def looks_like_a_date(text: str) -> bool:
    day = _written(re.sub(CLOCK, " ", text[:100]))
    return any(_day_in(day, order) < NO_TIME for order in ORDER_NAMES)


def _are_unix(numbers: pl.Series) -> Array:
    return numbers.is_between(1e8, 1e13).fill_null(False).to_numpy()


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
    texts: pl.Series, rest: Array, known: Array, clocks: Clocks, date_order: str | None
) -> tuple[Array, str | None]:
    days = Cells.of(texts.gather(rest).str.replace(CLOCK, " "))
    readings, written = {}, list(map(_written, days.texts))
    for order in [date_order] if date_order else _orders_for(written):
        day = days.spread([_day_in(each, order) for each in written], "i8")
        time = clocks.added_to(day)
        readings[order] = known.copy()
        readings[order][rest] = time
    return _settled(readings, texts)


def _orders_for(dates: list["_Written"]) -> list[str]:
    is_open = any(each.numbers and len(each.numbers[0]) <= 2 for each in dates)
    return list(ORDER_NAMES) if is_open else ["dmy"]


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


class _Written(NamedTuple):
    numbers: Sequence[str] = ()
    """With any month's name as the second."""
    names_month: bool = False
    is_blank: bool = False


def _written(text: str) -> _Written:
    if found := _NUMBERS.fullmatch(text):
        return _Written(found.groups())
    if is_blank(text) or text.startswith("????"):
        return _Written(is_blank=True)
    text = re.sub(r"\([^)]*\)", " ", text[:200].lower().replace("??", "01"))
    numbers, month = re.findall("[0-9]+", text), 0
    for word in re.findall(r"[^\W\d_]+", text):
        named, is_filler = _meaning(word)
        if named and not month:
            month = named
        elif not is_filler:
            return _Written()
    if len(numbers) == 1 and len(numbers[0]) == 8 and not month:
        numbers = [numbers[0][:4], numbers[0][4:6], numbers[0][6:]]
    if month:
        numbers.insert(1, str(month))
    fits = len(numbers) == 3 and max(map(len, numbers)) <= 4
    return _Written(numbers if fits else (), bool(month))


@lru_cache(maxsize=256)
def _meaning(word: str) -> tuple[int, bool]:
    """The month that it starts the name of, or 0; and whether it could be passed over."""
    start = f" {plain(word)}"
    named = [n for n, names in enumerate(_MONTHS, 1) if word[2:] and start in f" {names}"]
    return named[0] if len(named) == 1 else 0, word in _FILLERS or start in f" {_WEEKDAYS}"


def _day_in(written: _Written, order: str) -> int:
    if not written.numbers:
        return NO_TIME if written.is_blank else BAD_TIME
    day, month, year = written.numbers
    if order == "ymd" or len(day) == 4:
        day, year = year, day
    elif order == "mdy" and not written.names_month:
        day, month = month, day
    if len(year) not in (2, 4):
        return BAD_TIME
    number = int(year)
    if len(year) == 2:
        latest = date.today().year + _YEARS_OF_FIXTURES
        number = latest - (latest - number) % 100
    try:
        return (date(number, int(month), int(day)).toordinal() - _EPOCH) * DAY
    except ValueError:
        return BAD_TIME

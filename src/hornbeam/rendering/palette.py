"""The colours that pictures and the report share, all written as "#rrggbb".

The first seven class colours are Okabe and Ito's and the next five are Paul Tol's; both sets were
designed for colour-blind readers. Numbers run from light to dark, so they also survive in grey.
Colour only ever backs up words.
"""

PAPER = "#ffffff"
INK = "#1d2733"  # text, and the path of a highlighted row
MUTED = "#5a6673"  # text of second rank
LINE = "#b9c2cc"  # branches and borders
WASH = "#eef1f4"  # tracks and quiet backgrounds

PALEST_LINE = 0.55  # luminance

_CLASSES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499"),
)
_LOW_TO_HIGH = ("#b5dfb0", "#6cc3b5", "#2f9bbd", "#2366a8", "#27317e")


def mix(colour: str, other: str, share: float) -> str:
    """`colour` with a `share` of `other` stirred in."""
    pairs = zip(_channels(colour), _channels(other), strict=True)
    return "#" + bytes(round(start + share * (end - start)) for start, end in pairs).hex()


def tint(colour: str, strength: float = 0.18) -> str:
    """A pale form of a colour, for backgrounds under `INK`."""
    return mix(PAPER, colour, strength)


def line_colour(colour: str) -> str:
    """A soft form of a colour, still dark enough for a thin line on `PAPER`."""
    tints = (tint(colour, strength) for strength in (0.5, 0.75, 1))
    shades = (mix(colour, INK, share) for share in (0.1, 0.2, 0.3, 0.4))
    return next(each for each in (*tints, *shades) if _luminance(each) <= PALEST_LINE)


def ink_on(colour: str) -> str:
    """`INK` or `PAPER`, whichever has the greater contrast with a background."""
    background = _luminance(colour) + 0.05
    return INK if background / (_luminance(INK) + 0.05) >= 1.05 / background else PAPER


def class_colour(position: int) -> str:
    """The colour of a class. After twelve classes the hues return, lighter and then darker."""
    lap, place = divmod(position, len(_CLASSES))
    return mix(_CLASSES[place], *((PAPER, 0), (PAPER, 0.5), (INK, 0.45))[lap % 3])


def value_colour(value: float, low: float, high: float) -> str:
    """The colour of a number, on a scale from `low` to `high`."""
    share = min(max((value - low) / (high - low), 0.0), 1.0) if high > low else 0.5
    place = share * (len(_LOW_TO_HIGH) - 1)
    step = min(int(place), len(_LOW_TO_HIGH) - 2)
    return mix(_LOW_TO_HIGH[step], _LOW_TO_HIGH[step + 1], place - step)


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def _luminance(colour: str) -> float:
    """Relative luminance, as the Web Content Accessibility Guidelines define it."""
    shares = (channel / 255 for channel in _channels(colour))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)

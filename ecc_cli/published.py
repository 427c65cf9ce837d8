"""The five papers' figures, each with the design of ours that is compared with it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    """A paper's figures for one design: a multiplier with its options, or a core on a curve.

    A row with no `dsp` is compared in cycles alone. `mhz` is the paper's clock rate.
    """

    design: str
    options: dict[str, Any]
    cycles: int
    dsp: int | None = None
    lut: int | None = None
    eight_products: int | None = None
    milliwatts: float | None = None
    mhz: int | None = None


@dataclass(frozen=True)
class Paper:
    """A paper's figures. `clocks` says on which part, and with which tools, it found its rates."""

    authors: str
    device: str
    clocks: str
    rows: tuple[Row, ...]


def _fpmm(spec: str, cycles: int, eight_products: int, lut: int | None, mhz: int | None) -> Row:
    # The paper's multiplier cannot be stalled.
    options = {"spec": spec, "backpressure": False}
    return Row("fpmm", options, cycles, 9, lut, eight_products, mhz=mhz)


_CHAIN_CYCLES = {
    510: (646, 352, 330, 326, 322, 318),
    1020: (2176, 1114, 907, 772, 638, 630),
    2040: (7936, 3994, 3211, 2692, 2050, 1672),
    4080: (30256, 15154, 12139, 10132, 7630, 6136),
}
_CHAIN_LUT = {2: 1180, 4: 2232, 5: 2760, 6: 3292, 8: 4353, 10: 5426}  # at 2040 bits

_CURVES = ("P-192", "P-224", "P-256", "brainpoolP320r1", "P-384", "brainpoolP512r1", "P-521")
_PROCESSORS: dict[str, tuple[dict[str, Any], tuple[int, ...]]] = {
    "iddmm32": (
        {"dsp": 20, "lut": 6816, "mhz": 225},
        (155354, 244009, 335360, 579440, 918029, 1939558, 2181466),
    ),
    "iddmm64": (
        {"dsp": 64, "lut": 8273, "mhz": 161},
        (152186, 196280, 224320, 282352, 341165, 670720, 807797),
    ),
}

PAPERS = (
    Paper(
        "Gallin and Tisserand",
        "Virtex-7",
        "an XC7VX690T at speed grade 3, routed by ISE 14.7 with SmartXplorer",
        (
            _fpmm("F44B", 75, 151, 545, 528),
            _fpmm("F44D", 75, 151, 600, 633),
            _fpmm("S44B", 74, 150, 523, 481),
            _fpmm("S44D", 74, 150, None, None),
            _fpmm("F28B", 143, 535, 556, 528),
            _fpmm("F28D", 143, 535, 634, 598),
            _fpmm("S28B", 142, 534, 552, 480),
            _fpmm("F48B", 255, 535, None, None),
            _fpmm("F48D", 255, 535, 674, 552),
            _fpmm("S48B", 254, 534, None, None),
        ),
    ),
    Paper(
        "Mrabet et al.",
        "Artix-7",
        "the Artix-7 of a Nexys 4, routed by Xilinx's tools",
        (
            Row("systolic", {"bits": 256, "words": 8}, 33, 31, 809, mhz=106),
            Row("systolic", {"bits": 256, "words": 16}, 66, 29, 846, mhz=146),
            Row("systolic", {"bits": 512, "words": 8}, 33, 87, 2650, mhz=65),
            Row("systolic", {"bits": 512, "words": 16}, 66, 57, 1789, mhz=106),
            Row("systolic", {"bits": 1024, "words": 32}, 132),
            Row("systolic", {"bits": 2048, "words": 64}, 264),
        ),
    ),
    Paper(
        "Hamilton, Marnane and Tisserand",
        "Virtex-5, with area in slices",
        "an XC5VLX50, or an XC5VLX220 for the largest design, after place and route",
        (
            Row("mersenne-montgomery", {"bits": 127}, 129, 0, milliwatts=3.45, mhz=161),
            Row("mersenne-serial", {"bits": 127}, 128, 0, milliwatts=1.52, mhz=186),
            Row("mersenne-booth", {"bits": 127}, 65, 0, milliwatts=6.05, mhz=167),
            Row("mersenne-dsp", {"bits": 127}, 31, 4, milliwatts=20.31, mhz=110),
            Row("mersenne-montgomery", {"bits": 521}, 523, 0, milliwatts=17.1, mhz=54),
            Row("mersenne-serial", {"bits": 521}, 522, 0, milliwatts=2.84, mhz=50),
            Row("mersenne-booth", {"bits": 521}, 525, 0, milliwatts=35.59, mhz=84),
            Row("mersenne-dsp", {"bits": 521}, 353, 4, mhz=52),
        ),
    ),
    Paper(
        "Öksüzoğlu and Savaş",
        "Spartan-3E, with four-input LUTs",
        "an XC3S500E at speed grade 4, synthesised by ISE 9.1 and not routed. "
        "The one rate is that of a whole RSA circuit, with two chains of five elements",
        tuple(
            Row(
                "pe-chain",
                {"bits": bits, "elements": elements},
                cycles,
                *((2 * elements, lut) if bits == 2040 else ()),
                mhz=119 if (bits, elements) == (2040, 5) else None,
            )
            for bits, line in _CHAIN_CYCLES.items()
            for (elements, lut), cycles in zip(_CHAIN_LUT.items(), line, strict=True)
        ),
    ),
    Paper(
        "Amiet, Curiger and Zbinden",
        "Virtex-7",
        "a Virtex-7, routed by Vivado",
        (
            Row("iddmm", {"bits": 192, "word_bits": 32}, 76),
            Row("iddmm", {"bits": 256, "word_bits": 32}, 114, 9, mhz=225),
            Row("iddmm", {"bits": 512, "word_bits": 32}, 346),
            Row("iddmm", {"bits": 512, "word_bits": 64}, 114, 32, mhz=161),
            *(
                Row(core, {"curve": curve}, cycles, **(area if curve == "P-256" else {}))
                for core, (area, line) in _PROCESSORS.items()
                for curve, cycles in zip(_CURVES, line, strict=True)
            ),
        ),
    ),
)

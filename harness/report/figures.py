"""Charts as PNG images, in one house style."""

import io
import warnings
from typing import Any

from harness.blocks import Chart

PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f7f7f", "#000000"]  # Okabe and Ito
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#999999",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler('color', {[colour[1:] for colour in PALETTE]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a pollster's name is a dollar sign
}


def png(chart: Chart, *, small: bool = False) -> bytes:
    """`small` spends time on a palette, for images that are kept in git."""
    import matplotlib as mpl
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(chart.inches, dpi=125, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        chart.draw(figure)
        figure.suptitle(chart.title, x=0.01, ha="left")
        canvas.draw()
    image = Image.frombuffer("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
    output = io.BytesIO()
    if small:
        image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(output, "PNG", optimize=True)
    else:
        image.save(output, "PNG", compress_level=3)
    return output.getvalue()

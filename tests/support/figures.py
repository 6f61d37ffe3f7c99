"""Reading a figure back."""

import io
from xml.etree import ElementTree

from matplotlib import pyplot as plt


def texts(ax):
    """What a reader of the saved figure would see."""
    file = io.BytesIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    return {text.strip() for text in ElementTree.fromstring(file.getvalue()).itertext()}

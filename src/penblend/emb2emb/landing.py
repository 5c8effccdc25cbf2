"""Where a rewrite should land: the paper's mean offset, as a judge in the style space.

The paper decodes z + (the targets' mean - the sources' mean). Here a chat model writes, and that
offset only measures what it wrote. A dozen pairs are too few to fit OffsetNet on.
"""

from torch import Tensor

from penblend.gmm_wae.style_space import StyleGaussians

_FAR_ENOUGH = 0.3  # of the way, since a faithful rewrite keeps many of its source's words
_ARRIVED = 0.9
_DOUBTED_EXAMPLES = 0.05  # the most of a style's own that may fall short


class Landing:
    """The line from the mean of some `sources` [n, dim], at 0, to that of the `targets`, at 1."""

    def __init__(self, sources: Tensor, targets: Tensor, paired: bool) -> None:
        gaussians = StyleGaussians([sources, targets])
        self._start, self._variance = gaussians.means[0], gaussians.variance
        self._offset = gaussians.means[1] - self._start

        # Each example is measured along the offset of the others. Where even they fall short, the
        # space holds little of their style, and less is asked of a rewrite.
        starts = sources if paired else self._start
        others = self._offset + (self._offset - (targets - starts)) / (len(targets) - 1)
        own = self._along(others, starts, targets)
        self.least = min(_FAR_ENOUGH, float(own.quantile(_DOUBTED_EXAMPLES)))

    def __call__(self, sources: Tensor, rewrites: Tensor) -> Tensor:
        """Give the mean of how far each rewrite moved along the line, and of where it ended."""
        return self._along(self._offset, sources, rewrites)

    def has_arrived(self, points: Tensor) -> Tensor:
        """Say of each point whether it is about as far along as the targets' mean."""
        return self._along(self._offset, self._start, points) >= _ARRIVED

    def _along(self, offset: Tensor, sources: Tensor, rewrites: Tensor) -> Tensor:
        way, direction = rewrites - (sources + self._start) / 2, offset / self._variance
        return (way * direction).sum(-1) / (offset * direction).sum(-1).clamp(min=1e-9)

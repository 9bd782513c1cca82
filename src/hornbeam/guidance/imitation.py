"""A user's own model as the guide."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.cells import level_code
from hornbeam.table.dataset import Dataset, Source


def is_model(guide: Any) -> bool:
    can_predict = hasattr(guide, "predict") or hasattr(guide, "predict_proba")
    return can_predict and not isinstance(guide, type)


def fitted_for(model: Any, data: Dataset) -> Any:
    """The model; or a copy fitted to these rows, if it is unfitted or other rows are held out."""
    from sklearn.base import clone
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted, has_fit_parameter

    source = _source(data)
    is_part = len(data) < len(source.y) or data.n_rows < source.n_rows
    if not (hasattr(model, "fit") and hasattr(model, "__sklearn_tags__")) or clone(model) is model:
        if is_part:
            warnings.warn(
                "The guide cannot be fitted again without the rows that are held out. If it has "
                "seen them, the scores are too good.",
                stacklevel=2,
            )
        return model
    try:
        check_is_fitted(model)
    except NotFittedError:
        is_part = True
    if not is_part:
        return model
    takes_weights = data.weights is not None and has_fit_parameter(model, "sample_weight")
    weights = {"sample_weight": data.weights} if takes_weights else {}
    X = cells_from(source.X, source.rows[:, None].repeat(data.values.shape[1], axis=1))
    return clone(model).fit(X, np.asarray(source.y)[source.rows], **weights)


@dataclass(frozen=True)
class ModelGuide:
    """Asks the model about rows in the form in which the user gave them."""

    model: Any
    data: Dataset

    def outputs(self, sources: Ints) -> Floats:
        """For rows whose cells come from these rows of `data`, by row and column."""
        source = _source(self.data)
        X, target = cells_from(source.X, source.rows[sources]), self.data.targets[0]
        found = {"classification": self._chances, "regression": self._numbers}[target.task](X)
        if len(found) != len(sources) or not np.isfinite(found).all():
            raise HornbeamError("The guide must give one finite prediction for each row.")
        return found

    def _numbers(self, X: Any) -> Floats:
        found = np.asarray(self.model.predict(X) if hasattr(self.model, "predict") else "")
        if found.dtype.kind not in "fiub":
            raise HornbeamError("To guide a regression tree, a model must predict numbers.")
        return found.astype(np.float64).reshape(-1, 1)

    def _chances(self, X: Any) -> Floats:
        target = self.data.targets[0]
        labels: Any = getattr(
            self.model, "classes_", getattr(self.model, "classes", target.classes)
        )
        if hasattr(self.model, "predict_proba"):
            chances: Floats | None = np.asarray(self.model.predict_proba(X), np.float64)
        else:
            found = np.asarray(self.model.predict(X))
            if (chances := _as_chances(found, len(labels))) is None:
                labels, place = np.unique(found.ravel(), return_inverse=True)
        codes = [level_code(target.column, label) for label in labels]
        if None in codes:
            raise HornbeamError(
                f"The guide predicts {quoted(labels[codes.index(None)])}, which is not a class of "
                f"{quoted(target.name)}. Fit it on the same labels as the tree."
            )
        as_ours = np.eye(len(target.classes))[np.array(codes)]
        if chances is None:
            return np.asarray(as_ours[place])
        if (
            chances.shape[1:] != (len(codes),)
            or (chances < 0).any()
            or not chances.any(axis=1).all()
        ):
            raise HornbeamError(
                f"The guide's predict_proba must give {len(codes)} probabilities for each row."
            )
        return np.asarray(chances / chances.sum(axis=1, keepdims=True) @ as_ours)


def _as_chances(predicted: Any, n_classes: int) -> Floats | None:
    """The probabilities that a bare booster or network gives as its predictions, if it does."""
    if predicted.dtype.kind != "f" or not ((predicted >= 0) & (predicted <= 1)).all():
        return None
    if predicted.shape[1:] == (n_classes,):
        return np.asarray(predicted, np.float64)
    is_of_second = n_classes == 2 and predicted.size == len(predicted) and (predicted % 1).any()
    return np.column_stack([1 - predicted, predicted]).astype(np.float64) if is_of_second else None


def _source(data: Dataset) -> Source:
    assert data.source is not None, "a recipe with a model as its guide keeps the user's table"
    return data.source


def cells_from(X: Any, sources: Ints) -> Any:
    """A table of the same type as `X`, each of whose cells comes from the row given for it."""
    import narwhals as nw

    if isinstance(frame := nw.from_native(X, pass_through=True, eager_only=True), nw.DataFrame):
        columns = (frame[rows, at : at + 1] for at, rows in enumerate(sources.T))
        return nw.concat(map(nw.maybe_reset_index, columns), how="horizontal").to_native()
    if hasattr(X, "toarray"):
        return type(X)(np.take_along_axis(X.toarray(), sources, axis=0))
    if (cells := np.asarray(X)).ndim != 2:
        raise HornbeamError("With a model as the guide, X must be a data frame or an array.")
    return np.take_along_axis(cells, sources, axis=0)

"""skl2onnx looks up a model's exact class, so it has to be told of ours."""

from typing import Any

import wrapt

ON_OR_OFF = [True, False]


def tell_skl2onnx(classifier: type, regressor: type) -> None:
    """Give each class its parent's converter, once a program imports skl2onnx, which is slow."""

    def register(skl2onnx: Any) -> None:
        from skl2onnx.operator_converters import decision_tree as converters
        from skl2onnx.shape_calculators import ensemble_shapes as shapes

        paths = {"decision_path": ON_OR_OFF, "decision_leaf": ON_OR_OFF}
        labels = {"nocl": ON_OR_OFF, "output_class_labels": ON_OR_OFF}
        skl2onnx.update_registered_converter(
            classifier,
            "HornbeamDecisionTreeClassifier",
            shapes.calculate_tree_classifier_output_shapes,
            converters.convert_sklearn_decision_tree_classifier,
            options={"zipmap": [*ON_OR_OFF, "columns"], **labels, **paths},
        )
        skl2onnx.update_registered_converter(
            regressor,
            "HornbeamDecisionTreeRegressor",
            shapes.calculate_tree_regressor_output_shapes,
            converters.convert_sklearn_decision_tree_regressor,
            options=paths,
        )

    wrapt.register_post_import_hook(register, "skl2onnx")

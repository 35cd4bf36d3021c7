"""The classifier node."""

from __future__ import annotations

from retina_ros.data import messages
from retina_ros.nodes.base import BaseNode
from retina_ros.nodes.parameters import MODEL_RETINA, PROVIDER, Parameter
from retina_ros.retina.records import ImageVector
from retina_ros.vision.classifier import Classifier


class ClassifierNode(BaseNode):
    """Publishes a label for each imagevector, from the evidence of recent fixations."""

    NAME = "classifier"
    PARAMETERS = (
        Parameter("classifier", "", "An ONNX file from `retina train classifier`"),
        Parameter("memory", 1.0, "Seconds over which evidence fades; 0 pools none", (0, 3600)),
        MODEL_RETINA,
        PROVIDER,
    )

    def start(self) -> None:
        """Load the model."""
        settings = self.settings
        if not settings.classifier:
            raise ValueError("the classifier node needs the parameter 'classifier', an ONNX file")
        self._classifier = Classifier(
            settings.classifier, settings.memory, settings.retina, settings.provider
        )
        self.get_logger().info(f"labels: {', '.join(self._classifier.labels)}")
        self._labels = self.output("classification", messages.CLASSIFICATION)
        self.input("imagevector", messages.IMAGE_VECTOR, self._on_vector)

    def _on_vector(self, vector: ImageVector) -> None:
        if self._labels.wanted:
            self._labels.publish(self._classifier.classify(vector))

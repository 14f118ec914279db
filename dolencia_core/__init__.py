"""Records, errors, text normalisation, the model runtime, scoring and output formats."""

import os

# Nothing may call out of a hospital. ONNX Runtime reads this once, as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

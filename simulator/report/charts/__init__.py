"""A report's charts. `base_variant` and `variants` say what they show; `drawing` draws them."""

"""Speed and accuracy measurements. They are run from a checkout, and are not part of the installed product."""

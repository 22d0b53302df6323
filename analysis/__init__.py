"""Networks to numbers, and numbers to conclusions and pictures. No cluster."""

"""Response curves: the forecast for treatments that are rates of one or more inputs.

| Module | Job |
|---|---|
| `layout` | Which treatments lie on a curve, and the common rate that stands in for each |
| `shapes` | The four families of curve |
| `averaging` | Their average by evidence, through given points |
| `model` | The forecast of `series.forecast` at the common rates, with each site's curve through it |
| `optimum` | The rate that pays best, and how sure that is |
"""

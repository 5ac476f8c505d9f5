"""One model of a whole series, which forecasts each treatment at each site for a season to come.

For treatment j in trial i, with the trial's level a fixed effect,

    y_ij = level_i + s_i · u_ij + e_ij,        u_ij = m_j + b_j(i) + Σ_r λ_jr f_r(i).

- s_i = (level_i / mean level)^γ, since good sites magnify differences.
- m_j is the treatment's general merit. Varieties are a sample, about a trend over their first seasons; practices and
  rates are not, and are left unshrunk.
- b_j is the treatment's own interaction. The f_r are the leading responses, which the treatments share by loadings λ.
- Each b and f varies over trials with covariance Σ_c w_c K_c(i, i′), where each K is one way in which two trials can be
  alike. The b's have one set of weights, and each f its own.
- e_ij has the trial's own error variance, times one factor φ.

The forecast is made of the lasting K's. The passing ones only keep a season's weather out of it.

| Module | Job |
|---|---|
| `record`, `places` | The data |
| `responses` | The loadings λ |
| `likeness` | The K's, and the priors on their weights |
| `equations` | The likelihood, its derivatives and the solution, for given weights |
| `reml` | The weights |
| `outliers` | Heavy tails: unusual sites and wild values |
| `posterior` | Means and their variances |
| `fitting`, `pooling` | From a record to a posterior: exactly, or in linear time for very many trials |
| `sampling` | Parts of a record that is too large to be fitted whole |
| `levels` | Each site's usual yield, which sets its s |
| `model` | Gains on the scale of the yield, from the mean of the fits with and without the responses |
"""

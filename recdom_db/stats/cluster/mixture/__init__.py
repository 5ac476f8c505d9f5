"""The mixture model behind the precision method, fitted by variational EM.

Row i of domain g has values y_ij = level_i + μ_gj + Σ λ_j f_i + e_ij, with e_i multivariate t of scale v_ij + τ_i²:

- v_ij is the row's own error variance, and τ_i² = τ² · exp(γ z_i) is the spread of sites within a domain, which can
  grow with the log z_i of a site's yield level. The t's degrees of freedom ν_i follow from those of v_i.
- μ_gj ~ N(m_j, b). Shrinking the centroids is what keeps fifty entries from costing fifty parameters a domain.
- Each λ is a gradient along which the sites of every domain are strung out, with f_i ~ N(0, 1). There can be none.
  Without them, one drawn-out cloud of sites could only be explained by cutting it into domains. Once a fit is made,
  its evidence is averaged over other spreads of f that have no dip.
- One more component, broad and fixed, takes the misfits: the rows that fit no domain.

The evidence for a fit is the lower bound on its marginal likelihood, with the centroids, the gradients and the
domains' shares integrated out. Every step is a product of n × p and p × k matrices, for n rows, p columns and k
domains. The equations also use:

    q_i     the row's dimensions: its number of values, less one if its level is free
    w_ij    1 / (v_ij + τ_i²), or 0 for a gap; W_i is their diagonal matrix
    L       the directions in which a row can shift, one to a row: ones for a free level, and then the λ's
    s_ig    row i's shift along each, if it is in domain g: its level and its f's
    D_ig    its squared distance from μ_g, after those shifts
    r_ig    its chance of being in domain g
    u_ig    the weight that the t's tails leave it there
    c       1 − 1/p if levels are free, since one of a centroid's p directions then means nothing; otherwise 1

`cells` has the data and a row's density, `model` the parameters, `em` the updates, `shapes` the other spreads
along a gradient, and `search` the choice of k.
The priors and thresholds are matters of judgement. benchmarks/ measures their joint effect on simulated trials.
"""

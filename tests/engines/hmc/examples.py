"""Small models of many kinds, with data simulated from a fixed seed."""

import numpy as np

rng = np.random.default_rng(0)
N, G, T = 60, 10, 50
x, group = rng.normal(size=N), np.arange(N) % G + 1
line = 1 + 0.5 * x + 0.7 * rng.normal(size=N)
effects = 0.6 * rng.normal(size=G)[group - 1]
level = np.cumsum(0.3 * rng.normal(size=T))
pairs = rng.multivariate_normal([1, -1], [[1, 0.6], [0.6, 2]], 30)
lifetimes = 2 * rng.weibull(1.5, N)
age = np.linspace(1, 30, 27)
regression = {"N": N, "x": x}
grouped = {"N": N, "G": G, "x": x, "g": group}
COEFFICIENTS = "a ~ dnorm(0, 0.01); b ~ dnorm(0, 0.01);"


def gaps(values):
    return np.where(np.arange(len(values)) % 7 == 3, np.nan, values)


_BODIES = {
    "linear": (
        f"{COEFFICIENTS} tau ~ dgamma(0.001, 0.001); for (i in 1:N) {{ y[i] ~ dnorm(a + b * x[i], tau) }}",
        regression | {"y": gaps(line)},
    ),
    "badly scaled": (
        """a ~ dnorm(0, 1.0E-14); b ~ dnorm(0, 1.0E-6); sigma ~ dunif(0, 1.0E5)
        for (i in 1:N) { y[i] ~ dnorm(a + b * (x[i] - 1995), pow(sigma, -2)) }""",
        {"N": N, "x": 2000 + 5 * x, "y": 5e4 + 2000 * line},
    ),
    "robust": (
        f"""{COEFFICIENTS} s ~ dnorm(0, 0.1) T(0, ); nu ~ dgamma(2, 0.1)
        for (i in 1:N) {{ y[i] ~ dt(a + b * x[i], 1 / s^2, nu) }}""",
        regression | {"y": 1 + x + rng.standard_t(3, N)},
    ),
    "logistic": (
        f"{COEFFICIENTS} for (i in 1:N) {{ logit(p[i]) <- a + b * x[i]; y[i] ~ dbern(p[i]) }}",
        regression | {"y": line + rng.logistic(size=N) > 1},
    ),
    "lasso": (
        """rate ~ dgamma(2, 1); for (j in 1:6) { b[j] ~ ddexp(0, rate) }
        mu <- X %*% b; for (i in 1:N) { y[i] ~ dnorm(mu[i], 1) }""",
        {"N": N, "X": np.c_[x, rng.normal(size=(N, 5))], "y": line - 1},
    ),
    "overdispersed": (
        f"""{COEFFICIENTS} r ~ dunif(0, 50)
        for (i in 1:N) {{ y[i] ~ dnegbin(r / (r + exp(a + b * x[i])), r) }}""",
        regression | {"y": rng.poisson(np.exp(line))},
    ),
    "growth curve": (
        """a ~ dunif(0, 10); b ~ dunif(0, 10); c ~ dunif(0.5, 1); tau ~ dgamma(0.001, 0.001)
        for (i in 1:27) { y[i] ~ dnorm(a - b * pow(c, age[i]), tau) }""",
        {"age": age, "y": 2.6 - 0.87**age + 0.08 * rng.normal(size=27)},
    ),
    "funnel": (
        """mu ~ dnorm(0, 0.04); s ~ dt(0, 0.04, 1) T(0, )
        for (j in 1:8) { theta[j] ~ dnorm(mu, pow(s, -2)); y[j] ~ dnorm(theta[j], pow(se[j], -2)) }""",
        {"y": 4 + 12 * rng.normal(size=8), "se": np.linspace(9, 18, 8)},
    ),
    "non-centred": (
        f"""{COEFFICIENTS} s ~ dunif(0, 5); tau ~ dgamma(1, 1); for (j in 1:G) {{ z[j] ~ dnorm(0, 1) }}
        for (i in 1:N) {{ y[i] ~ dnorm(a + b * x[i] + s * z[g[i]], tau) }}""",
        grouped | {"y": line + effects},
    ),
    "random counts": (
        f"""{COEFFICIENTS} tau ~ dgamma(0.01, 0.01); for (j in 1:G) {{ u[j] ~ dnorm(0, tau) }}
        for (i in 1:N) {{ log(m[i]) <- a + b * x[i] + u[g[i]]; y[i] ~ dpois(m[i]) }}""",
        grouped | {"y": rng.poisson(np.exp(0.5 * x + effects))},
    ),
    "beta-binomial": (
        """m ~ dbeta(1, 1); k ~ dpar(1.5, 1)
        for (j in 1:20) { p[j] ~ dbeta(m * k, (1 - m) * k); y[j] ~ dbin(p[j], 25) }""",
        {"y": rng.binomial(25, rng.beta(2, 8, 20))},
    ),
    "gamma-Poisson": (
        """a ~ dexp(1); b ~ dgamma(0.1, 1); for (j in 1:G) { r[j] ~ dgamma(a, b); y[j] ~ dpois(r[j] * t[j]) }""",
        {"G": G, "t": np.linspace(1, 40, G), "y": rng.poisson(np.linspace(1, 40, G) * rng.gamma(0.8, 1, G))},
    ),
    "random slopes": (
        """Omega ~ dwish(R, 3); for (k in 1:2) { m[k] ~ dnorm(0, 0.01) } tau ~ dgamma(1, 1)
        for (j in 1:G) { b[j, 1:2] ~ dmnorm(m, Omega) }
        for (i in 1:N) { y[i] ~ dnorm(b[g[i], 1] + b[g[i], 2] * x[i], tau) }""",
        grouped | {"R": np.eye(2), "y": line + effects},
    ),
    "multivariate": (
        """Omega ~ dwish(R, 3); m ~ dmnorm(zero, 0.01 * R); Sigma <- inverse(Omega)
        for (i in 1:30) { y[i, ] ~ dmnorm(m, Omega) }""",
        {"R": np.eye(2), "zero": np.zeros(2), "y": pairs},
    ),
    "local level": (
        """q ~ dunif(0, 2); r ~ dunif(0, 2); m[1] ~ dnorm(0, 0.1)
        for (t in 2:(T + 5)) { m[t] ~ dnorm(m[t - 1], pow(q, -2)) }
        for (t in 1:T) { y[t] ~ dnorm(m[t], pow(r, -2)) }""",
        {"T": T, "y": gaps(level + 0.5 * rng.normal(size=T))},
    ),
    "volatility": (
        """m ~ dnorm(0, 1); phi ~ dbeta(10, 2); tau ~ dgamma(4, 0.5); h[1] ~ dnorm(m, tau * (1 - phi^2))
        for (t in 2:T) { h[t] ~ dnorm(m + phi * (h[t - 1] - m), tau) }
        for (t in 1:T) { y[t] ~ dnorm(0, exp(-h[t])) }""",
        {"T": T, "y": np.exp(level / 2) * rng.normal(size=T)},
    ),
    "smoothing": (
        """w ~ dbeta(1, 1); tau ~ dgamma(1, 1); f[1] ~ dnorm(0, 1)
        for (t in 1:T) { y[t] ~ dnorm(f[t], tau); miss[t] <- y[t] - f[t]; f[t + 1] <- f[t] + w * miss[t] }""",
        {"T": T, "y": gaps(level + 0.5 * rng.normal(size=T))},
    ),
    "censored": (
        """v ~ dgamma(1, 0.1); rate ~ dgamma(1, 0.1)
        for (i in 1:N) { t[i] ~ dweib(v, rate); late[i] ~ dinterval(t[i], 2.5) }""",
        {"N": N, "t": np.where(lifetimes > 2.5, np.nan, lifetimes), "late": lifetimes > 2.5},
    ),
    "ordered": (
        """low ~ dnorm(0, 0.1); high ~ dnorm(0, 0.1) T(low, ); middle ~ dunif(low, high)
        y[1] ~ dnorm(low, 2); y[2] ~ dnorm(middle, 2); y[3] ~ dnorm(high, 2)""",
        {"y": [0.2, 0.1, 0.9]},
    ),
    "truncated": (
        "m ~ dnorm(0, 1); s ~ dunif(0.2, 5); for (i in 1:N) { y[i] ~ dnorm(m, pow(s, -2)) T(0, 4) }",
        {"N": N, "y": np.clip(np.abs(line), 0.01, 3.9)},
    ),
    "compositions": (
        """m ~ ddirch(c(1, 1, 1)); k ~ dgamma(2, 0.1)
        for (j in 1:G) { p[j, 1:3] ~ ddirch(k * m); y[j, ] ~ dmulti(p[j, ], 30) }""",
        {"G": G, "y": rng.multinomial(30, rng.dirichlet([8, 4, 1], G))},
    ),
    "wall": (
        "a ~ dnorm(0, 0.1); b ~ dnorm(1, 0.1); for (i in 1:G) { y[i] ~ dpois(max(0, a + b * i)) }",
        {"G": G, "y": [0, 0, 1, 0, 2, 4, 3, 6, 5, 9]},
    ),
    "unknown end": ("top ~ dpar(1, 0.5); for (i in 1:G) { y[i] ~ dunif(0, top) }", {"G": G, "y": rng.uniform(0, 3, G)}),
    "horseshoe": (
        """s ~ dt(0, 1, 1) T(0, )
        for (j in 1:G) { l[j] ~ dt(0, 1, 1) T(0, ); b[j] ~ dnorm(0, pow(s * l[j], -2)); y[j] ~ dnorm(b[j], 1) }""",
        {"G": G, "y": np.r_[6, -4, rng.normal(size=G - 2)]},
    ),
}
EXAMPLES = {name: (f"model {{\n{body}\n}}", data) for name, (body, data) in _BODIES.items()}
INITS = {
    "censored": {"t": np.where(lifetimes > 2.5, 3, np.nan)},
    "unknown end": {"top": np.array(5.0)},
}  # JAGS needs them

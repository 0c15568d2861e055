// The models of `bench regress`, on standardised data. The first grouping factor may have a
// correlated slope on the first column, and its effects are centred or not as the data say.
data {
  int N, K, J, M;
  int family; // 1 Gaussian, 2 logistic, 3 Poisson, 4 negative binomial
  int slopes, centred;
  matrix[N, K] X;
  vector[N] y;
  array[N] int count, g, h;
}
transformed data {
  vector[N] x = X[ : , 1];
}
parameters {
  real a;
  vector[K] b;
  vector<lower=0>[family == 1 || family == 4] aux;
  vector<lower=0>[(J > 0) + slopes + (M > 0)] sds;
  vector<lower=-1, upper=1>[slopes] rho;
  vector[J] u;
  vector[J * slopes] v;
  vector[M] w;
}
model {
  a ~ normal(0, 2.5);
  b ~ normal(0, 2.5);
  if (family == 1) aux ~ exponential(1);
  if (family == 4) aux ~ lognormal(1, 2.5);
  if (J == 0) {
    if (family == 1) y ~ normal_id_glm(X, a, b, aux[1]);
    if (family == 2) count ~ bernoulli_logit_glm(X, a, b);
    if (family == 3) count ~ poisson_log_glm(X, a, b);
    if (family == 4) count ~ neg_binomial_2_log_glm(X, a, b, aux[1]);
  } else {
    vector[N] alpha;
    sds ~ exponential(1);
    if (centred) {
      u ~ normal(a, sds[1]);
      alpha = u[g];
      if (slopes) {
        v ~ normal(rho[1] * sds[2] / sds[1] * (u - a), sds[2] * sqrt(1 - square(rho[1])));
        alpha += v[g] .* x;
      }
      if (M > 0) {
        w ~ normal(0, sds[2 + slopes]);
        alpha += w[h];
      }
    } else {
      u ~ std_normal();
      alpha = (a + sds[1] * u)[g];
      if (slopes) {
        v ~ std_normal();
        alpha += (sds[2] * (rho[1] * u + sqrt(1 - square(rho[1])) * v))[g] .* x;
      }
      if (M > 0) {
        w ~ std_normal();
        alpha += (sds[2 + slopes] * w)[h];
      }
    }
    if (family == 1) y ~ normal_id_glm(X, alpha, b, aux[1]);
    if (family == 2) count ~ bernoulli_logit_glm(X, alpha, b);
    if (family == 3) count ~ poisson_log_glm(X, alpha, b);
  }
}

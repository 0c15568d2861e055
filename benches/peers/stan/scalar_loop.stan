data {
  int N;
  vector[N] dose, y;
}
transformed data {
  vector[N] ln_dose = log(dose);
}
parameters {
  real base, effect, ln_half_dose;
  real<lower=0> hill, sigma;
}
model {
  [base, effect] ~ normal(0, 10);
  ln_half_dose ~ normal(0, 2);
  hill ~ lognormal(0, 0.5);
  sigma ~ normal(0, 2);
  y ~ student_t(4, base + effect * inv_logit(hill * (ln_dose - ln_half_dose)), sigma);
}

//! Variances, higher moments, correlation and regression.
//!
//! These use the one-pass updates of Welford, Chan and Terriberry, with the operations in the order that gives Spark's
//! last digits.

use firesteel_binding::{Call, Term};
use firesteel_diagnostic::Result;
use firesteel_types::DataType;

use crate::fold::{State, folded};
use crate::{Aggregation, Function};

pub(crate) const FUNCTIONS: &[Function] = &[
    Function::new("var_samp or variance(value: double) -> double", |_| {
        spread(|[n, _, m2]| (n > 1.0).then(|| m2 / (n - 1.0)))
    })
    .doc("The variance of a sample. Null for one value.")
    .example("var_samp(x)", "12.0"),
    Function::new("var_pop(value: double) -> double", |_| spread(|[n, _, m2]| (n > 0.0).then(|| m2 / n)))
        .doc("The variance of a population.")
        .example("var_pop(x)", "8.0"),
    Function::new("stddev_samp or stddev or std(value: double) -> double", |_| {
        spread(|[n, _, m2]| (n > 1.0).then(|| (m2 / (n - 1.0)).sqrt()))
    })
    .doc("The standard deviation of a sample. Null for one value.")
    .example("round(stddev(x), 4)", "3.4641"),
    Function::new("stddev_pop(value: double) -> double", |_| spread(|[n, _, m2]| (n > 0.0).then(|| (m2 / n).sqrt())))
        .doc("The standard deviation of a population.")
        .example("round(stddev_pop(x), 4)", "2.8284"),
    Function::new("skewness(value: double) -> double", |_| {
        Ok(folded::<Moments, _, _>(|[n, _, m2, m3, _]| (m2 != 0.0).then(|| n.sqrt() * m3 / (m2 * m2 * m2).sqrt())))
    })
    .doc("The skewness of a population.")
    .example("round(skewness(x), 4)", "0.7071"),
    Function::new("kurtosis(value: double) -> double", |_| {
        Ok(folded::<Moments, _, _>(|[n, _, m2, _, m4]| (m2 != 0.0).then(|| n * m4 / (m2 * m2) - 3.0)))
    })
    .doc("The excess kurtosis of a population.")
    .example("round(kurtosis(x), 4)", "-1.5"),
    Function::new("covar_samp(a: double, b: double) -> double", |_| {
        paired(|[n, _, _, ab, ..]| (n > 1.0).then(|| ab / (n - 1.0)))
    })
    .doc("The covariance of a sample.")
    .example("covar_samp(x, y)", "-6.0"),
    Function::new("covar_pop(a: double, b: double) -> double", |_| {
        paired(|[n, _, _, ab, ..]| (n > 0.0).then(|| ab / n))
    })
    .doc("The covariance of a population.")
    .example("covar_pop(x, y)", "-4.0"),
    Function::new("corr(a: double, b: double) -> double", |_| {
        paired(|[_, _, _, ab, aa, bb]| (aa * bb != 0.0).then(|| ab / (aa * bb).sqrt()))
    })
    .doc("Pearson's correlation coefficient.")
    .example("round(corr(x, y), 4)", "-0.866"),
    Function::new("regr_slope(y: double, x: double) -> double", |call| {
        regression(call, |[.., xy, xx, _]| (xx != 0.0).then(|| xy / xx))
    })
    .doc("The slope of the least-squares line.")
    .example("regr_slope(y, x)", "-0.5"),
    Function::new("regr_intercept(y: double, x: double) -> double", |call| {
        regression(call, |[_, x, y, xy, xx, _]| (xx != 0.0).then(|| y - xy / xx * x))
    })
    .doc("Where the least-squares line meets the y axis.")
    .example("regr_intercept(y, x)", "6.0"),
    Function::new("regr_r2(y: double, x: double) -> double", |_| {
        paired(|[.., xy, yy, xx]| (xx != 0.0).then(|| if yy == 0.0 { 1.0 } else { (xy / (yy * xx).sqrt()).powi(2) }))
    })
    .doc("The share of the variance of `y` that the least-squares line explains.")
    .example("round(regr_r2(y, x), 4)", "0.75"),
    Function::new("regr_sxx(y: double, x: double) -> double", |call| squared_deviations(call, 1))
        .doc("The sum of the squared deviations of `x`.")
        .example("regr_sxx(y, x)", "24.0"),
    Function::new("regr_syy(y: double, x: double) -> double", |call| squared_deviations(call, 0))
        .doc("The sum of the squared deviations of `y`.")
        .example("regr_syy(y, x)", "8.0"),
    Function::new("regr_sxy(y: double, x: double) -> double", |_| paired(|[n, _, _, xy, ..]| (n > 0.0).then_some(xy)))
        .doc("The sum of the products of the deviations.")
        .example("regr_sxy(y, x)", "-12.0"),
    Function::new("regr_avgx(y: numeric, x: numeric)", |call| paired_mean(call, 1))
        .doc("The mean of `x` where neither is null.")
        .example("regr_avgx(y, x)", "4.0"),
    Function::new("regr_avgy(y: numeric, x: numeric)", |call| paired_mean(call, 0))
        .doc("The mean of `y` where neither is null.")
        .example("regr_avgy(y, x)", "4.0"),
];

fn spread(finish: fn([f64; 3]) -> Option<f64>) -> Result<Aggregation> {
    Ok(folded::<Spread, _, _>(finish))
}

fn paired(finish: fn([f64; 6]) -> Option<f64>) -> Result<Aggregation> {
    Ok(folded::<Paired, _, _>(finish))
}

/// With `x` as the first of the pair.
fn regression(call: &mut Call<'_>, finish: fn([f64; 6]) -> Option<f64>) -> Result<Aggregation> {
    call.args.swap(0, 1);
    paired(finish)
}

fn squared_deviations(call: &mut Call<'_>, position: usize) -> Result<Aggregation> {
    keep_where_paired(call, position);
    spread(|[n, _, m2]| (n > 0.0).then_some(m2))
}

fn paired_mean(call: &mut Call<'_>, position: usize) -> Result<Aggregation> {
    keep_where_paired(call, position);
    crate::sum::bind(call, true)
}

/// Leaves the one argument at `position`, which is null wherever the other is.
fn keep_where_paired(call: &mut Call<'_>, position: usize) {
    let data_type: DataType = call.type_of(position);
    let where_both =
        Term::case(vec![(call.term(1 - position).null_test(), Term::null(data_type))], call.term(position));
    call.args = vec![call.args[position].replaced(where_both)];
}

/// The count, the mean, and the sum of squared deviations.
struct Spread;

impl State<1, 3> for Spread {
    #[inline]
    fn add([n, mean, m2]: &mut [f64; 3], [value]: [f64; 1]) {
        *n += 1.0;
        let delta = value - *mean;
        let step = delta / *n;
        *mean += step;
        *m2 += delta * (delta - step);
    }

    fn merge(state: &mut [f64; 3], [n2, mean2, m2]: [f64; 3]) {
        let mut moments = [state[0], state[1], state[2], 0.0, 0.0];
        Moments::merge(&mut moments, [n2, mean2, m2, 0.0, 0.0]);
        state.copy_from_slice(&moments[..3]);
    }
}

/// As [`Spread`], then the sums of the deviations' third and fourth powers.
struct Moments;

impl State<1, 5> for Moments {
    #[inline]
    fn add([n, mean, m2, m3, m4]: &mut [f64; 5], [value]: [f64; 1]) {
        *n += 1.0;
        let delta = value - *mean;
        let step = delta / *n;
        let (delta2, step2) = (delta * delta, step * step);
        *mean += step;
        *m2 += delta * (delta - step);
        *m3 = *m3 - 3.0 * step * *m2 + delta * (delta2 - step2);
        *m4 = *m4 - 4.0 * step * *m3 - 6.0 * step2 * *m2 + delta * (delta * delta2 - step * step2);
    }

    fn merge(state: &mut [f64; 5], other: [f64; 5]) {
        let ([n1, mean1, a2, a3, a4], [n2, mean2, b2, b3, b4]) = (*state, other);
        if n1 == 0.0 || n2 == 0.0 {
            *state = if n1 == 0.0 { other } else { *state };
            return;
        }
        let (n, delta) = (n1 + n2, mean2 - mean1);
        let step = delta / n;
        let m3 = a3 + b3 + step * step * delta * n1 * n2 * (n1 - n2) + 3.0 * step * (n1 * b2 - n2 * a2);
        let m4 = a4
            + b4
            + step * step * step * delta * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2)
            + 6.0 * step * step * (n1 * n1 * b2 + n2 * n2 * a2)
            + 4.0 * step * (n1 * b3 - n2 * a3);
        *state = [n, mean1 + step * n2, a2 + b2 + delta * step * n1 * n2, m3, m4];
    }
}

/// The count, the means of `a` and `b`, and the sums of the products of deviations: `ab`, `aa` and `bb`.
struct Paired;

impl State<2, 6> for Paired {
    #[inline]
    fn add([n, mean_a, mean_b, ab, aa, bb]: &mut [f64; 6], [a, b]: [f64; 2]) {
        *n += 1.0;
        let (da, db) = (a - *mean_a, b - *mean_b);
        *mean_a += da / *n;
        *mean_b += db / *n;
        *ab += da * (b - *mean_b);
        *aa += da * (a - *mean_a);
        *bb += db * (b - *mean_b);
    }

    fn merge(state: &mut [f64; 6], other: [f64; 6]) {
        let ([n1, a1, b1, ab1, aa1, bb1], [n2, a2, b2, ab2, aa2, bb2]) = (*state, other);
        if n1 == 0.0 || n2 == 0.0 {
            *state = if n1 == 0.0 { other } else { *state };
            return;
        }
        let (n, da, db) = (n1 + n2, a2 - a1, b2 - b1);
        let (step_a, step_b) = (da / n, db / n);
        let (ab, aa, bb) =
            (ab1 + ab2 + da * step_b * n1 * n2, aa1 + aa2 + da * step_a * n1 * n2, bb1 + bb2 + db * step_b * n1 * n2);
        *state = [n, a1 + step_a * n2, b1 + step_b * n2, ab, aa, bb];
    }
}

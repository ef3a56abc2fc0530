//! Vectors and matrices of floats. A matrix lies column after column.

use std::ops::Range;

use smallvec::smallvec;
use spirv::{GlslStd450Op, Op};

use crate::evaluate::lower::builder::{Lowered, OrInvalid, Register, require};
use crate::evaluate::lower::operation::{Operation, Reals};
use crate::evaluate::number::functions::{inverse_sqrt, sqrt};
use crate::evaluate::number::real::Real;
use crate::evaluate::number::value::{Value, first_undefined};

/// Vulkan gives no bound for determinants and inverses. This allows for other ways than the expansion by cofactors.
const DETERMINANT_ULPS: f64 = 16.0;

pub fn lower(op: Op, it: &mut Operation) -> Option<Lowered> {
    let columns = |matrix: &Register| matrix.ty.count().map(|count| count as usize);
    Some(match op {
        Op::Dot | Op::VectorTimesMatrix => product(it, |left| Some(left.len())),
        Op::MatrixTimesVector | Op::MatrixTimesMatrix => product(it, columns),
        Op::OuterProduct => product(it, |_| Some(1)),
        _ => return None,
    })
}

pub fn lower_glsl(op: GlslStd450Op, it: &mut Operation) -> Option<Lowered> {
    use GlslStd450Op::*;
    Some(match op {
        Length => on_vectors(it, |[x]| smallvec![sqrt(dot(&x, &x))]),
        Distance => on_vectors(it, |[x, y]| {
            let between: Reals = x.iter().zip(y).map(|(x, y)| *x - y).collect();
            smallvec![sqrt(dot(&between, &between))]
        }),
        Normalize => on_vectors(it, |[x]| {
            // Dividing by the length is as common, and a little less precise than the formula.
            let scale = inverse_sqrt(dot(&x, &x)).blurred(10.0);
            x.iter().map(|x| *x * scale).collect()
        }),
        Cross => cross(it),
        FaceForward => on_vectors(it, face_forward),
        Reflect => on_vectors(it, |[incident, normal]| {
            let twice = dot(&normal, &incident) * normal[0].constant(2.0);
            incident.iter().zip(normal).map(|(incident, normal)| *incident - twice * normal).collect()
        }),
        Refract => refract(it),
        Determinant => on_square(it, |matrix, size| smallvec![determinant(matrix, size).blurred(DETERMINANT_ULPS)]),
        MatrixInverse => on_square(it, inverse),
        _ => return None,
    })
}

fn dot(x: &[Real], y: &[Real]) -> Real {
    (1..x.len()).fold(x[0] * y[0], |sum, index| sum + x[index] * y[index])
}

/// Every product of vectors and matrices. `inner` gives the number of terms in each sum.
fn product(it: &mut Operation, inner: fn(&Register) -> Option<usize>) -> Lowered {
    let ([left, right], result) = (it.arguments()?, it.result()?);
    let (format, write) = (it.format(&left)?, it.float_writer());
    let terms = inner(&left).or_invalid()?;
    let (rows, columns) = (left.len() / terms, right.len() / terms);
    require(rows * terms == left.len() && columns * terms == right.len() && rows * columns == result.len())?;
    let (left, right, result) = (left.start, right.start, result.start);
    it.emit(rows * columns * terms, move |processor| {
        for column in 0..columns {
            for row in 0..rows {
                let factors = |term: usize| [left + term * rows + row, right + column * terms + term];
                let factors = |term| factors(term).map(|register| processor.registers[register]);
                let product = |term| Real::read(factors(term)[0], format) * Real::read(factors(term)[1], format);
                let undefined = (0..terms).find_map(|term| first_undefined(&factors(term)));
                processor.registers[result + column * rows + row] =
                    undefined.unwrap_or_else(|| write((1..terms).fold(product(0), |sum, term| sum + product(term))));
            }
        }
    });
    Ok(())
}

/// An operation on vectors of one length.
fn on_vectors<const N: usize>(it: &mut Operation, compute: fn([Reals; N]) -> Reals) -> Lowered {
    let arguments: [Register; N] = it.arguments()?;
    require(arguments.iter().all(|argument| argument.len() == arguments[0].len()))?;
    it.on_whole_floats(&arguments, compute)
}

/// Each component is made of the two others, so an undefined one spares its own place.
fn cross(it: &mut Operation) -> Lowered {
    let ([x, y], result) = (it.arguments()?, it.result()?);
    require(x.len() == 3 && y.len() == 3 && result.len() == 3)?;
    let (format, write) = (it.format(&x)?, it.float_writer());
    let (x, y, result) = (x.start, y.start, result.start);
    it.emit(3, move |processor| {
        for component in 0..3 {
            let (next, last) = ((component + 1) % 3, (component + 2) % 3);
            let values: [Value; 4] = [x + next, y + last, y + next, x + last].map(|place| processor.registers[place]);
            let [a, b, c, d] = values.map(|value| Real::read(value, format));
            processor.registers[result + component] = first_undefined(&values).unwrap_or_else(|| write(a * b - c * d));
        }
    });
    Ok(())
}

/// `value`, which is right only if the sign of `test` is what its nearest value says.
fn if_sign_is_clear(test: Real, value: Real) -> Real {
    let is_clear = test.low() >= 0.0 || test.high() < 0.0;
    if is_clear { value } else { value.unknown() }
}

fn face_forward([normal, incident, reference]: [Reals; 3]) -> Reals {
    let facing = dot(&reference, &incident);
    normal
        .iter()
        .map(|normal| if_sign_is_clear(facing, if facing.nearest < 0.0 { *normal } else { -*normal }))
        .collect()
}

fn refract(it: &mut Operation) -> Lowered {
    let arguments = it.arguments()?;
    let [incident, normal, ratio] = &arguments;
    require(incident.len() == normal.len() && ratio.len() == 1)?;
    it.on_whole_floats(&arguments, |[incident, normal, ratio]| {
        let (cosine, one) = (dot(&normal, &incident), normal[0].constant(1.0));
        let ratio = ratio[0].converted(one.format);
        let k = one - ratio * ratio * (one - cosine * cosine);
        let bent = |(incident, normal): (&Real, &Real)| ratio * *incident - (ratio * cosine + sqrt(k)) * *normal;
        let component = |pair| if_sign_is_clear(k, if k.nearest < 0.0 { one.constant(0.0) } else { bent(pair) });
        incident.iter().zip(&normal).map(component).collect()
    })
}

fn on_square(it: &mut Operation, compute: fn(&[Real], usize) -> Reals) -> Lowered {
    const SIZES: Range<usize> = 2..5;
    let arguments = it.arguments()?;
    let [matrix] = &arguments;
    let size = matrix.ty.count().or_invalid()? as usize;
    require(SIZES.contains(&size) && matrix.len() == size * size)?;
    it.builder.steps += matrix.len().pow(2) as u64;
    it.on_whole_floats(&arguments, move |[matrix]| compute(&matrix, size))
}

fn cofactor(matrix: &[Real], size: usize, column: usize, row: usize) -> Real {
    let kept = (0..matrix.len()).filter(|place| place / size != column && place % size != row);
    let minor = determinant(&kept.map(|place| matrix[place]).collect::<Reals>(), size - 1);
    if (column + row).is_multiple_of(2) { minor } else { -minor }
}

fn determinant(matrix: &[Real], size: usize) -> Real {
    if size == 1 {
        return matrix[0];
    }
    let cofactors: Reals = (0..size).map(|row| cofactor(matrix, size, 0, row)).collect();
    dot(&matrix[..size], &cofactors)
}

fn inverse(matrix: &[Real], size: usize) -> Reals {
    // A driver takes the reciprocal of the whole determinant, and does not regroup its factors with a cofactor's.
    let whole = determinant(matrix, size);
    let whole = whole.then(whole.nearest, whole.error);
    let element = |place| (cofactor(matrix, size, place % size, place / size) / whole).blurred(DETERMINANT_ULPS);
    (0..matrix.len()).map(element).collect()
}

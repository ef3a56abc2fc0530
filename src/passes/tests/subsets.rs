//! Seeded properties of the module type and the repair step.

use super::*;
use crate::edit::Risk;
use crate::passes::cut::{CutStyle, Units};

fn valid_corpus() -> Vec<(PathBuf, Analysis)> {
    let valid = corpus().into_iter().filter(|(_, module)| complaint(module).is_none());
    valid.map(|(path, module)| (path, analyse(&module))).collect()
}

#[test]
fn no_edits_give_the_same_bytes() {
    for (path, module) in corpus() {
        let unchanged = applied(&analyse(&module), &Rules::default(), &[], Tidying::Thorough);
        assert!(unchanged.to_bytes() == module, "{}", path.display());
    }
}

#[test]
fn any_subset_of_safe_edits_repairs_to_a_valid_module() {
    let mut random = fastrand::Rng::with_seed(3);
    for (path, module) in valid_corpus() {
        let mut safe: Vec<Edit> = all_edits(&module).into_iter().filter(|edit| edit.kind.risk == Risk::Safe).collect();
        safe.retain(|edit| edit.kind.name != "renumber");
        for _ in 0..safe.len().ilog2().pow(2) / 3 + 1 {
            random.shuffle(&mut safe);
            let chosen = &safe[..(safe.len() as f64).powf(random.f64()) as usize];
            let tidying = if random.bool() { Tidying::Thorough } else { Tidying::Sparing };
            let result = applied(&module, &Rules::default(), chosen, tidying).to_bytes();
            let names: Vec<_> = chosen.iter().map(|edit| (edit.kind.name, edit.site.at)).collect();
            assert_eq!(complaint(&result), None, "{} after {names:?}", path.display());
        }
    }
}

#[test]
fn any_set_of_units_cuts_to_a_valid_module() {
    let mut random = fastrand::Rng::with_seed(4);
    let rules = Rules::default();
    for (path, module) in valid_corpus() {
        let units = Units::new(&module, &rules);
        for round in 0..(units.order.len() + 1).ilog2() as usize * 2 {
            let (share, style) =
                (random.f64().powi(2), [CutStyle::Alive, CutStyle::Plain, CutStyle::Written][round % 3]);
            let chosen = units.order.iter().copied().filter(|_| random.f64() < share);
            let mut draft = Draft::new(&module, &rules);
            units.cut(&mut draft, units.closure(&module, &rules, chosen, style), style);
            draft.commit();
            assert_eq!(
                complaint(&draft.finish(Tidying::Thorough).to_bytes()),
                None,
                "{} in round {round}",
                path.display()
            );
        }
    }
}

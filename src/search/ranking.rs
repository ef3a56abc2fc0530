//! The prior of the binary reduction: how likely each unit is to be needed, by what the finds so far have shown.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::binary::Ranked;
use super::tuning::TUNING;

/// A unit, and what may point to it.
#[derive(Clone, Copy)]
pub struct UnitTraits {
    /// Its place in the order of execution.
    pub position: u32,
    /// The strength of its link to a unit that is needed, or 0.
    pub link: f32,
    /// The same for units that do the same.
    pub operation: u32,
    /// The same for those that also have like operands.
    pub pattern: u32,
    /// It only serves later units, as a variable does.
    pub is_support: bool,
}

/// Of some units whose fate is known, how many were needed.
#[derive(Clone, Copy, Default)]
struct Share {
    needed: f64,
    of: f64,
}

impl Share {
    /// The share, drawn towards `guess` as if there had been `weight` more finds at that rate.
    fn blended(self, guess: f64, weight: f64) -> f64 {
        (self.needed + weight) / (self.of + weight / guess)
    }
}

#[derive(Clone, Default)]
pub struct Ranking {
    /// The position of the latest find.
    latest: Option<u32>,
    /// Finds that a link led to, against the strength of all links that were followed.
    linked: Share,
    /// Finds that no link led to, among all units. Old finds fade, since needed units come in clusters.
    unlinked: Share,
    by_operation: FxHashMap<u32, Share>,
    by_pattern: FxHashMap<u32, Share>,
}

impl Ranking {
    /// With nothing known, the order stays. A failure mostly strikes at the first unit of some kind, so a unit is the
    /// less suspect the more of its kind come before it.
    pub fn by_novelty(units: Vec<UnitTraits>) -> Vec<Ranked<UnitTraits>> {
        let mut seen: FxHashMap<u32, f64> = FxHashMap::default();
        let mut place_among = |kind: u32| *seen.entry(kind).and_modify(|count| *count += 1.0).or_insert(1.0);
        let weight = |unit: &UnitTraits| {
            let novelty = place_among(unit.operation).powf(-TUNING.new_operation)
                * place_among(unit.pattern).powf(-TUNING.new_pattern);
            if unit.is_support { novelty * TUNING.support_share } else { novelty }
        };
        let weights: Vec<f64> = units.iter().map(weight).collect();
        let total: f64 = weights.iter().sum();
        units.into_iter().zip(weights).map(|(unit, weight)| Ranked { unit, chance: weight / total }).collect()
    }

    /// Orders the units so that a short prefix is likely to hold all that are needed.
    pub fn rank(&self, mut units: Vec<UnitTraits>) -> Vec<Ranked<UnitTraits>> {
        // However many links there are, few lead anywhere.
        let scale = (TUNING.linked_finds / units.iter().map(|unit| f64::from(unit.link)).sum::<f64>()).min(1.0);
        for unit in &mut units {
            unit.link *= scale as f32;
        }
        let density = self.density(units.len());
        let all_nearness: f64 = units.iter().map(|unit| self.nearness(unit)).sum();
        let prominence = |unit: &UnitTraits| {
            let by_kind = self.by_kind(unit, density);
            self.by_link(unit) + if by_kind > TUNING.suspect_kind { by_kind } else { 0.0 }
        };
        // Positive floats order as their bits do.
        units.sort_by_cached_key(|unit| (Reverse(prominence(unit).to_bits()), unit.position));
        let chance = |unit: &UnitTraits| {
            let by_nearness = TUNING.near_finds * self.nearness(unit) / all_nearness;
            self.by_link(unit) + self.by_kind(unit, density) + by_nearness
        };
        units.into_iter().map(|unit| Ranked { unit, chance: chance(&unit) }).collect()
    }

    /// Learns from a find among `count` ranked units, and from those after it, which were not needed.
    pub fn learn(&mut self, found: &UnitTraits, cleared: &[UnitTraits], count: usize) {
        let is_first = self.latest.replace(found.position).is_none();
        // There was bound to be a first find, so it says nothing of how many more there are.
        let cleared = if is_first { &[] } else { cleared };
        let by_link = self.by_link(found);
        let credit = by_link / (by_link + self.by_kind(found, self.density(count)));
        if !is_first {
            self.linked.needed += credit;
            self.linked.of += cleared.iter().chain([found]).map(|unit| f64::from(unit.link)).sum::<f64>();
            self.unlinked.needed = self.unlinked.needed * TUNING.fading + 1.0 - credit;
            self.unlinked.of = self.unlinked.of * TUNING.fading + cleared.len() as f64 + 1.0;
        }
        for unit in cleared.iter().chain([found]) {
            self.by_operation.entry(unit.operation).or_default().of += 1.0;
            self.by_pattern.entry(unit.pattern).or_default().of += 1.0;
        }
        self.by_operation.entry(found.operation).or_default().needed += 1.0 - credit;
        self.by_pattern.entry(found.pattern).or_default().needed += 1.0 - credit;
    }

    /// The share of `count` units that is needed though no link leads there.
    fn density(&self, count: usize) -> f64 {
        let seen = (self.unlinked.needed - TUNING.stray_finds) / self.unlinked.of.max(1.0);
        seen.max(TUNING.unrelated_finds / count as f64)
    }

    fn by_link(&self, unit: &UnitTraits) -> f64 {
        f64::from(unit.link) * self.linked.blended(1.0, TUNING.link_weight)
    }

    fn by_kind(&self, unit: &UnitTraits, density: f64) -> f64 {
        let share = |shares: &FxHashMap<u32, Share>, kind| shares.get(&kind).copied().unwrap_or_default();
        let by_operation = share(&self.by_operation, unit.operation).blended(density, TUNING.operation_weight);
        share(&self.by_pattern, unit.pattern).blended(by_operation, TUNING.pattern_weight)
    }

    /// Falls with the distance from the latest find, so that each doubling of it is as likely as the last.
    fn nearness(&self, unit: &UnitTraits) -> f64 {
        self.latest.map_or(1.0, |latest| 1.0 / f64::from(latest.abs_diff(unit.position) + 2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_unit_of_a_kind_is_the_most_suspect() {
        let unit = |(position, (operation, pattern, is_support))| UnitTraits {
            position,
            link: 0.0,
            operation,
            pattern,
            is_support,
        };
        let kinds = [(1, 10, false), (1, 11, false), (1, 11, false), (2, 20, false), (3, 30, true)];
        let ranked = Ranking::by_novelty((0..).zip(kinds).map(unit).collect());
        let chances: Vec<f64> = ranked.iter().map(|each| each.chance).collect();
        assert!(chances[0] > chances[1] && chances[1] > chances[2], "{chances:?}");
        assert!(chances[3] == chances[0] && chances[4] < chances[3], "{chances:?}");
    }
}

//! The texts of `--set`: reading them into the options, and writing the options as them.

use std::collections::{BTreeMap, BTreeSet};

use super::error::DataError;
use super::members::{Member, Members};
use super::options::DataOptions;
use super::place::{Place, Setting, type_name, type_named};
use crate::analysis::interface::{ScalarKind, ScalarType, SpecValue};

const ARRAY_LENGTH: &str = "@array-length";
const IMAGE_SIZE: &str = "@image-size";
/// The value that asks for a buffer behind an integer.
const ADDRESS: &str = "address";
const TEXELS: &str = "@texels";
const INSTANCE: &str = "@instance";
const UNDEFINED_OUTPUTS: &str = "@undefined-outputs";
const INDEX: ScalarType = ScalarType { kind: ScalarKind::Unsigned, bits: 32 };
/// How many names an error lists.
const LISTED_NAMES: usize = 40;

impl DataOptions {
    /// Takes a `NAME=VALUE` that needs no module, as [`Self::settings`] writes them. Tells whether it was one.
    pub fn set_by_place(&mut self, text: &str) -> Result<bool, DataError> {
        let (name, value) = split(text)?;
        let count =
            || value.parse().ok().filter(|count| *count > 0).ok_or_else(|| refusal(text, "give a number above 0"));
        match name {
            ARRAY_LENGTH => self.array_length = Some(count()?),
            IMAGE_SIZE => self.image_side = Some(count()?),
            TEXELS if value == "distinct" || value == "equal" => self.distinct_texels = value == "distinct",
            TEXELS => return Err(refusal(text, "give `distinct` or `equal`")),
            INSTANCE => self.instance = Some(setting(text, value, INDEX)?.bits as u32),
            UNDEFINED_OUTPUTS if value == "ignore" || value == "refuse" => {
                self.ignores_undefined_outputs = value == "ignore";
            }
            UNDEFINED_OUTPUTS => return Err(refusal(text, "give `ignore` or `refuse`")),
            _ => {
                let (place, scalar) = name.split_once(':').unwrap_or((name, ""));
                let Ok(place) = place.parse() else { return Ok(false) };
                if value == ADDRESS {
                    self.addresses.insert(place);
                    return Ok(true);
                }
                let advice = || refusal(text, format!("give the type after the place, as in {place}:u32 or :f16"));
                self.values.insert(place, setting(text, value, type_named(scalar).ok_or_else(advice)?)?);
            }
        }
        Ok(true)
    }

    /// Takes a `NAME=VALUE` for a specialization constant or a member. Several values go to successive scalars.
    pub fn set_by_name(&mut self, text: &str, members: &Members) -> Result<(), DataError> {
        let (name, values) = split(text)?;
        if let Some(&(spec_id, scalar)) = members.constants.get(name) {
            if let Ok(scalars) = members.find(name) {
                let reason = format!("both a constant and a member have this name; give --spec {spec_id}={values}");
                let (place, scalar) = scalars[0];
                return Err(refusal(text, format!("{reason} or --set {place}:{}={values}", type_name(scalar))));
            }
            self.specializations.insert(spec_id, setting(text, values, scalar)?.value());
            return Ok(());
        }
        let scalars = members.find(name)?;
        if values == ADDRESS {
            self.addresses.insert(scalars[0].0);
            return Ok(());
        }
        let values: Vec<&str> = values.split(',').collect();
        if values.len() > scalars.len() {
            return Err(refusal(text, format!("there are {} values, and room for {}", values.len(), scalars.len())));
        }
        for ((place, scalar), value) in scalars.into_iter().zip(values) {
            self.values.insert(place, setting(text, value, scalar)?);
        }
        Ok(())
    }

    /// The texts of `--set` that give these values to any module, with or without names.
    pub fn settings(&self) -> Vec<String> {
        Members::default().settings(self)
    }
}

impl Members {
    /// Whether a `NAME=VALUE` is about a specialization constant.
    pub fn names_a_constant(&self, text: &str) -> bool {
        split(text).is_ok_and(|(name, _)| self.constants.contains_key(name))
    }

    /// The texts of `--set` that give these values, by name where there is one.
    pub fn settings(&self, options: &DataOptions) -> Vec<String> {
        let mut names = BTreeMap::new();
        for member in &self.given {
            for (index, &(place, scalar)) in member.scalars.iter().enumerate() {
                if options.values.get(&place).is_some_and(|setting| setting.scalar == scalar) {
                    let component = if member.scalars.len() > 1 { format!("[{index}]") } else { String::new() };
                    names.entry(place).or_insert(format!("{}{component}", member.name));
                }
            }
        }
        let mut texts = Vec::new();
        for (place, setting) in &options.values {
            // No text gives the bits of a NaN or of a float in another encoding, so they go as an integer.
            let is_spelled = setting.value().bits_as(setting.scalar) == Some(setting.bits);
            let scalar = ScalarType { kind: ScalarKind::Unsigned, ..setting.scalar };
            let shown = if is_spelled { *setting } else { Setting { scalar, ..*setting } };
            let leads_here = |name: &&String| {
                is_spelled && !self.constants.contains_key(*name) && self.find(name) == Ok(vec![(*place, shown.scalar)])
            };
            texts.push(match names.get(place).filter(leads_here) {
                Some(name) => format!("{name}={}", shown.value()),
                None => format!("{place}:{}={}", type_name(shown.scalar), shown.value()),
            });
        }
        texts.extend(options.addresses.iter().map(|place| format!("{place}={ADDRESS}")));
        texts.extend(options.image_side.map(|side| format!("{IMAGE_SIZE}={side}")));
        texts.extend(options.array_length.map(|length| format!("{ARRAY_LENGTH}={length}")));
        texts.extend(options.distinct_texels.then(|| format!("{TEXELS}=distinct")));
        texts.extend(options.instance.map(|instance| format!("{INSTANCE}={instance}")));
        texts.extend(options.ignores_undefined_outputs.then(|| format!("{UNDEFINED_OUTPUTS}=ignore")));
        texts
    }

    /// The scalars of the one member, array, struct or component that has this name, or whose name ends in it.
    fn find(&self, name: &str) -> Result<Vec<(Place, ScalarType)>, DataError> {
        let mut found = self.named(name);
        if found.is_empty()
            && let Some((block, rest)) = name.split_once('.')
            && let Some(block) = self.blocks.get(block)
        {
            found = self.named(&format!("{block}.{rest}"));
        }
        if let Some(scalars) = found.remove(name) {
            return Ok(scalars);
        }
        if found.len() > 1 {
            let reason = format!("several members have this name; choose from {}", listed(found.into_keys()));
            return Err(refusal(name, reason));
        }
        if let Some((_, scalars)) = found.pop_first() {
            return Ok(scalars);
        }
        let component = split_component(name).and_then(|(whole, index)| {
            let is_one_member = |scalars: &Vec<_>| self.given.iter().any(|member| member.scalars == *scalars);
            self.find(whole).ok().filter(is_one_member)?.get(index).copied()
        });
        component.map(|scalar| vec![scalar]).ok_or_else(|| self.no_such_name(name))
    }

    /// The scalars under each full name that ends in `name`.
    fn named(&self, name: &str) -> BTreeMap<&str, Vec<(Place, ScalarType)>> {
        let mut found: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for Member { name: full, scalars } in &self.given {
            let is_whole_part = |start: &usize| {
                let rest = &full[start + name.len()..];
                (*start == 0 || full[..*start].ends_with('.')) && (rest.is_empty() || rest.starts_with(['.', '[']))
            };
            if let Some(start) = full.match_indices(name).map(|(start, _)| start).find(is_whole_part) {
                found.entry(&full[..start + name.len()]).or_default().extend(scalars);
            }
        }
        found
    }

    fn no_such_name(&self, name: &str) -> DataError {
        // An array is listed by its first element.
        let is_first = |name: &&str| name.split('[').skip(1).all(|index| index.starts_with("0]"));
        let members = self.given.iter().map(|member| member.name.as_str()).filter(is_first);
        let known = listed(self.constants.keys().map(String::as_str).chain(members));
        DataError::NoSuchName { name: name.to_owned(), known }
    }
}

fn split(text: &str) -> Result<(&str, &str), DataError> {
    let parts = text.rsplit_once('=').map(|(name, value)| (name.trim(), value.trim()));
    parts.filter(|(name, _)| !name.is_empty()).ok_or_else(|| refusal(text, "give NAME=VALUE, such as job.columns=300"))
}

/// `shift.y` or `shift[1]` as `shift` and 1.
fn split_component(name: &str) -> Option<(&str, usize)> {
    if let Some((whole, index)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')) {
        return Some((whole, index.parse().ok()?));
    }
    let (whole, letter) = name.rsplit_once('.')?;
    Some((whole, ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|known| *known == letter)? % 4))
}

fn setting(text: &str, value: &str, scalar: ScalarType) -> Result<Setting, DataError> {
    let value: SpecValue = value.trim().parse().map_err(|reason| refusal(text, reason))?;
    let unfit = || refusal(text, format!("{value} does not fit a {scalar}; give a value that does"));
    Ok(Setting { scalar, bits: value.bits_as(scalar).ok_or_else(unfit)? })
}

fn listed<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut seen = BTreeSet::new();
    let names: Vec<&str> = names.filter(|name| seen.insert(*name)).collect();
    let list = names[..names.len().min(LISTED_NAMES)].join(", ").escape_debug().to_string();
    if names.len() > LISTED_NAMES { format!("{list} and {} more", names.len() - LISTED_NAMES) } else { list }
}

fn refusal(text: &str, reason: impl Into<String>) -> DataError {
    DataError::Setting { text: text.to_owned(), reason: reason.into() }
}

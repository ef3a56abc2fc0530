//! The numbers that steer the search. None of them can make a result wrong, only larger or slower to get.

use std::sync::LazyLock;

/// A build with this variable set reads changes to the numbers from it when it runs, as `batch_chance=0.5;without=inline`.
/// `bench/run ablate` uses that to find out what pays.
const IS_ADJUSTABLE: bool = option_env!("SPIRV_SHRINK_TUNING").is_some();

pub static TUNING: LazyLock<Tuning> = LazyLock::new(|| {
    let mut tuning = Tuning::default();
    if IS_ADJUSTABLE {
        for change in std::env::var("SPIRV_SHRINK_TUNING").unwrap_or_default().split_terminator(';') {
            change
                .split_once('=')
                .and_then(|(name, value)| tuning.set(name, value))
                .expect("a number's name and value");
        }
    }
    tuning
});

macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr,)*) => {
        pub struct Tuning {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Default for Tuning {
            fn default() -> Self {
                Self { $($name: $value,)* }
            }
        }

        impl Tuning {
            fn set(&mut self, name: &str, value: &str) -> Option<()> {
                match name {
                    $(stringify!($name) => self.$name = value.parse().ok()?,)*
                    _ => return None,
                }
                Some(())
            }
        }
    };
}

tuning! {
    /// The names of moves that are never tried, with commas between them.
    without: String = String::new(),
    /// How far the fitted powers are followed, from 0 to 1.
    corrections: f64 = 1.0,

    /// A batch is filled until its chance would fall below this. A verdict says most at one half, and the edit that
    /// would cross the line overshoots it.
    batch_chance: f64 = 0.42,
    /// Among this many likely edits of one kind, about as many fail as among any larger number, since a failure needs
    /// few things however many there are.
    long_list: f64 = 4.0,
    /// The prior of an edit counts for this many verdicts on its move.
    kind_weight: f64 = 1.0,
    /// That of its move counts for this many verdicts at like sites.
    class_weight: f64 = 1.0,
    /// A later round has no binary reduction if the last one found this share of the units that are left.
    found_share: f64 = 0.5,
    /// The chance that an edit which failed on an earlier module succeeds now. Failures are nearly monotone.
    second_chance: f64 = 0.02,
    /// Less likely edits wait for the sweep, which has to try them anyway.
    fair_chance: f64 = 0.14,
    /// What is left of an edit's chance if it removes an instruction that seems needed.
    against_the_evidence: f64 = 0.08,
    /// A batch stops growing after this many modules have been built for it, since each costs a validation.
    most_builds: usize = 40,
    /// From this size on, tools are so slow that a bold cut has to save `worthwhile_part`, or wait for the polish.
    large_bytes: usize = 500_000,
    /// One part in this many of a large module is worth a run of its own.
    worthwhile_part: usize = 20,

    /// The chance that the script accepts a shader that does nothing, which is nearly always a mistake in it.
    accepts_anything: f64 = 0.01,
    /// The chance that a failure needs no unit at all, but only declarations.
    needs_no_unit: f64 = 0.08,
    /// No unit is taken to be likelier than this to be needed, so that one wrong guess costs few runs.
    surest_unit: f64 = 0.9,
    /// With no more units than this, single edits are as quick as a binary reduction.
    few_units: usize = 10,
    /// Tools are slow on more units than this, so runs are spent on keeping the candidates small.
    many_units: usize = 3000,
    /// Every cut takes time in proportion to its module, so a search among many units starts afresh on its best cut
    /// once that has only one part in this many of them.
    fresh_start_part: usize = 6,
    /// The chance that all needed units are close to the last of them.
    clustered: f64 = 0.65,
    /// A style of cut that has had no success this many tries after its first find does not suit the failure.
    patience: u32 = 5,
    /// It gets two more tries for each doubling of this number of units, since its bisections are longer.
    patient_units: usize = 32,
    /// So many cuts in a row that the gates refuse will not get better.
    most_refusals: u32 = 60,
    /// The chance that a failure survives without the buffers that a cut reads from.
    survives_without_reads: f64 = 0.6,
    /// The chance that it survives without any of a cut's buffers.
    survives_without_buffers: f64 = 0.7,

    /// Before the first find, a unit's chance falls with this power of its place among the units of its operation.
    new_operation: f64 = 0.5,
    /// It also falls with this power of its place among those that have like operands too.
    new_pattern: f64 = 0.35,
    /// What is left of that chance for a unit that only serves later ones.
    support_share: f64 = 0.3,
    /// The most finds that are expected of all links together, since few of them lead anywhere.
    linked_finds: f64 = 0.7,
    /// The finds that are expected shortly before the latest one, where code that belongs with it usually is.
    near_finds: f64 = 0.04,
    /// The finds that are expected with nothing to point to them.
    unrelated_finds: f64 = 0.06,
    /// So many finds without a link are put down to chance, and are no sign of more.
    stray_finds: f64 = 0.65,
    /// What each find leaves of the weight of those before it, since needed units come in clusters.
    fading: f64 = 0.8,
    /// The strength of links counts for this many finds, against what following them has shown.
    link_weight: f64 = 2.0,
    /// The share of needed units counts for this many finds, against the share among those of one operation. It is
    /// low, since a failure that needs many instructions needs many alike.
    operation_weight: f64 = 0.5,
    /// The same for an operation, against its units that also have like operands.
    pattern_weight: f64 = 0.5,
    /// Units of a kind that is needed this often are put first, so that one run lets go of all others.
    suspect_kind: f64 = 0.1,

    /// Where a binary reduction leaves this many units, they are worth a few runs for each group of like edits.
    bulk_units: usize = 400,
    /// It makes way for the bulk edits before its end if this share of the units is needed, since each of those takes runs.
    dense: f64 = 0.25,
    /// That share is taken from so many of the latest finds.
    telling_finds: usize = 12,
    /// Fewer like edits than this are left to the polish.
    smallest_group: usize = 8,

    /// The sweep gives up on a kind of edit after this many noes at like sites.
    sample: usize = 8,
    /// It looks at no more than this many of them to find that sample, since each that is refused costs a validation.
    most_looked_at: usize = 48,
    /// A round on a smaller module than this is only a sweep, since there is nothing to be bold about.
    tiny_bytes: usize = 400,
    /// An edit of this chance that the gates refuse is offered to them again after every success, since it rides along
    /// in a batch for nothing and would otherwise get a run of its own.
    sure_chance: f64 = 0.9,
    /// That holds for this many successes, which is more than most polishes have.
    short_polish: u32 = 16,
    /// A batch of at least this chance is renumbered too. A no to a less likely one may serve the sweep as it is.
    renumbers_along: f64 = 0.15,
    /// That stops once this many such batches have failed, since the failure may need its ids.
    renumbering_credit: u32 = 2,
    /// Or this many in a row, once one has succeeded.
    renumbering_trust: u32 = 7,

    /// A probe of at least this chance is taken to be interesting without a run, until that is in doubt.
    presumed_chance: f64 = 0.69,
    /// It is in doubt once the noes since have brought its odds below this.
    doubtful_odds: f64 = 1.0,
    /// It gets its run before any probe that is less likely than this, which would hardly make it needless.
    settling_chance: f64 = 0.3,

    /// Most candidates have even chances, so this many noes in a row are worth a run to see whether ids matter.
    suspicious_noes: u32 = 11,
    /// A module of this size has little left to lose.
    small_bytes: usize = 1000,
    /// The chance that a failure survives any shuffle of its ids.
    survives_other_ids: f64 = 0.9,
    /// A failure that survives its first this many shuffles is taken to survive all.
    telling_yeses: u32 = 3,
    /// Once one has failed, this many are tried to learn the rate. A guess that is too high costs far more runs.
    most_shuffles: u32 = 48,
    /// A candidate gets shuffles until the chance of having missed the failure is below this. Later rounds make up for
    /// a miss.
    missed_by_ids: f64 = 0.04,

    /// A candidate with an error that the grammar shows is refused without the validator.
    sees_plain_errors: bool = true,
    /// A start of the validator is given about as many bytes as it reads in the time that a few starts take.
    bytes_per_start: usize = 24_000,
    /// If fewer candidates than this fit into a start, computing steps again after wrong guesses costs more than it saves.
    fewest_per_start: usize = 6,
    /// Building a candidate and writing its file take as long as validating this many bytes.
    bytes_per_file: usize = 500,
    /// Where the oracle allows it, a candidate of safe edits is tested without a validation from this size on.
    unvalidated_bytes: usize = 4000,
    /// Such a module is validated and saved once it is one part in this many of the module that was saved last.
    validated_part: usize = 4,
    /// Or after this many steps, so that an interrupt loses little.
    most_unsaved_steps: u64 = 24,
}

//! The numbers that steer the search. None of them can make a result wrong, only larger or dearer.

pub struct Tuning {
    /// A batch is filled until its chance would fall below this. A verdict says most at one half, and the edit that
    /// would cross the line overshoots it.
    pub batch_chance: f64,
    /// Among this many likely edits of one kind, about as many fail as among any larger number, since a failure needs
    /// few things however many there are.
    pub long_list: f64,
    /// The chance that an edit which failed on an earlier module succeeds now. Failures are nearly monotone.
    pub second_chance: f64,
    /// Less likely edits wait for the sweep, which has to try them anyway.
    pub fair_chance: f64,
    /// What is left of an edit's chance if it removes an instruction that seems needed.
    pub against_the_evidence: f64,
    /// A batch stops growing after this many modules have been built for it, since each costs a validation.
    pub most_builds: usize,
    /// From this size on, tools are so slow that a bold cut has to save `worthwhile_part`, or wait for the polish.
    pub large_bytes: usize,
    /// One part in this many of a large module is worth a run of its own.
    pub worthwhile_part: usize,

    /// The chance that the script accepts a shader that does nothing, which is nearly always a mistake in it.
    pub accepts_anything: f64,
    /// The chance that a failure needs no unit at all, but only declarations.
    pub needs_no_unit: f64,
    /// No unit is taken to be likelier than this to be needed, so that one wrong guess costs few runs.
    pub surest_unit: f64,
    /// With no more units than this, single edits are as quick as a binary reduction.
    pub few_units: usize,
    /// Tools are slow on more units than this, so runs are spent on keeping the candidates small.
    pub many_units: usize,
    /// Every cut takes time in proportion to its module, so a search among many units starts afresh on its best cut
    /// once that has only one part in this many of them.
    pub fresh_start_part: usize,
    /// The chance that all needed units are close to the last of them.
    pub clustered: f64,
    /// A style of cut that has had no success this many tries after its first find does not suit the failure.
    pub patience: u32,
    /// It gets two more tries for each doubling of this number of units, since its bisections are longer.
    pub patient_units: usize,
    /// So many cuts in a row that the gates refuse will not get better.
    pub most_refusals: u32,
    /// The chance that a failure survives without the buffers that a cut reads from.
    pub survives_without_reads: f64,
    /// The chance that it survives without any of a cut's buffers.
    pub survives_without_buffers: f64,

    /// Before the first find, a unit's chance falls with this power of the number of its like. At 1 every operation
    /// is as likely as any other, and at 0 every unit.
    pub rarity: f64,
    /// The most finds that are expected of all links together, since few of them lead anywhere.
    pub linked_finds: f64,
    /// The finds that are expected shortly before the latest one, where code that belongs with it usually is.
    pub near_finds: f64,
    /// The finds that are expected with nothing to point to them.
    pub unrelated_finds: f64,
    /// So many finds without a link are put down to chance, and are no sign of more.
    pub stray_finds: f64,
    /// What each find leaves of the weight of those before it, since needed units come in clusters.
    pub fading: f64,
    /// The strength of links counts for this many finds, against what following them has shown.
    pub link_weight: f64,
    /// The share of needed units counts for this many finds, against the share among those of one operation. It is
    /// low, since a failure that needs many instructions needs many alike.
    pub operation_weight: f64,
    /// The same for an operation, against its units that also have like operands.
    pub pattern_weight: f64,
    /// Units of a kind that is needed this often are put first, so that one run lets go of all others.
    pub suspect_kind: f64,

    /// Where a binary reduction leaves this many units, they are worth a few runs for each group of like edits.
    pub bulk_units: usize,
    /// It makes way for the bulk edits before its end if this share of the units is needed, since each of those takes runs.
    pub dense: f64,
    /// That share is taken from so many of the latest finds.
    pub telling_finds: usize,
    /// Fewer like edits than this are left to the polish.
    pub smallest_group: usize,

    /// The sweep gives up on a kind of edit after this many noes at like sites.
    pub sample: usize,
    /// It looks at no more than this many of them to find that sample, since each that is refused costs a validation.
    pub most_looked_at: usize,
    /// A round on a smaller module than this is only a sweep, since there is nothing to be bold about.
    pub tiny_bytes: usize,
    /// An edit of this chance that the gates refuse is offered to them again after every success, since it rides along
    /// in a batch for nothing and would otherwise get a run of its own.
    pub sure_chance: f64,
    /// That holds for this many successes, which is more than most polishes have.
    pub short_polish: u32,
    /// A batch of at least this chance is renumbered too. A no to a less likely one may serve the sweep as it is.
    pub renumbers_along: f64,
    /// That stops once this many such batches have failed, since the failure may need its ids.
    pub renumbering_credit: u32,
    /// Or this many in a row, once one has succeeded.
    pub renumbering_trust: u32,

    /// A probe of at least this chance is taken to be interesting without a run, until that is in doubt.
    pub presumed_chance: f64,
    /// It is in doubt once the noes since have brought its odds below this.
    pub doubtful_odds: f64,
    /// It gets its run before any probe that is less likely than this, which would hardly make it needless.
    pub settling_chance: f64,

    /// Most candidates have even chances, so this many noes in a row are worth a run to see whether ids matter.
    pub suspicious_noes: u32,
    /// A module of this size has too little left to lose for that.
    pub small_bytes: usize,
    /// The chance that a failure survives any shuffle of its ids.
    pub survives_other_ids: f64,
    /// A failure that survives its first this many shuffles is taken to survive all.
    pub telling_yeses: u32,
    /// Once one has failed, this many are tried to learn the rate. A guess that is too high costs far more runs.
    pub most_shuffles: u32,
    /// A candidate gets shuffles until the chance of having missed the failure is below this. Later rounds make up for
    /// a miss.
    pub missed_by_ids: f64,
}

pub const TUNING: Tuning = Tuning {
    batch_chance: 0.42,
    long_list: 4.0,
    second_chance: 0.02,
    fair_chance: 0.14,
    against_the_evidence: 0.08,
    most_builds: 40,
    large_bytes: 500_000,
    worthwhile_part: 20,

    accepts_anything: 0.01,
    needs_no_unit: 0.08,
    surest_unit: 0.9,
    few_units: 10,
    many_units: 3000,
    fresh_start_part: 6,
    clustered: 0.65,
    patience: 5,
    patient_units: 32,
    most_refusals: 60,
    survives_without_reads: 0.6,
    survives_without_buffers: 0.7,
    rarity: 1.0,
    linked_finds: 0.7,
    suspect_kind: 0.1,
    near_finds: 0.1,
    fading: 0.8,
    stray_finds: 0.65,
    unrelated_finds: 0.06,
    link_weight: 2.0,
    operation_weight: 0.5,
    pattern_weight: 0.5,
    bulk_units: 400,
    dense: 0.25,
    telling_finds: 12,
    smallest_group: 8,
    sample: 16,
    most_looked_at: 48,
    tiny_bytes: 400,
    sure_chance: 0.9,
    short_polish: 16,
    presumed_chance: 0.8,
    doubtful_odds: 1.0,
    settling_chance: 0.3,
    missed_by_ids: 0.04,
    suspicious_noes: 11,
    small_bytes: 1000,
    survives_other_ids: 0.9,
    telling_yeses: 3,
    most_shuffles: 48,
    renumbering_credit: 2,
    renumbering_trust: 7,
    renumbers_along: 0.15,
};

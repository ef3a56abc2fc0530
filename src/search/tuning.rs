//! The numbers that steer the search. None of them can make a result wrong, only larger or dearer.

pub struct Tuning {
    /// A batch is filled until its chance would fall below this. A verdict says most at one half, and the edit that
    /// would cross the line overshoots it.
    pub batch_chance: f64,
    /// Among this many likely edits of one kind, about as many fail as among any larger number, since a failure needs
    /// few things however many there are.
    pub crowd: f64,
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
    /// After a find that let go of n units, the share of needed units among the rest is guessed to be this over n.
    pub density: f64,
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
    /// So many cuts in a row that the gates refuse will not get better.
    pub most_refusals: u32,
    /// The chance that a failure survives without the buffers that a cut reads from.
    pub survives_without_reads: f64,
    /// The chance that it survives without any of a cut's buffers.
    pub survives_without_buffers: f64,
}

pub const TUNING: Tuning = Tuning {
    batch_chance: 0.42,
    crowd: 4.0,
    second_chance: 0.02,
    fair_chance: 0.14,
    against_the_evidence: 0.08,
    most_builds: 40,
    large_bytes: 500_000,
    worthwhile_part: 20,

    accepts_anything: 0.01,
    needs_no_unit: 0.04,
    surest_unit: 0.9,
    density: 0.35,
    few_units: 10,
    many_units: 3000,
    fresh_start_part: 6,
    clustered: 0.65,
    patience: 5,
    most_refusals: 60,
    survives_without_reads: 0.6,
    survives_without_buffers: 0.7,
};

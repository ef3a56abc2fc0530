//! A tool's output, made fit for a terminal.

const EXCERPT_LINES: usize = 30;
const EXCERPT_COLUMNS: usize = 400;

/// A tool's output, indented and cut to a screenful, with no control character left to act on the terminal.
pub fn excerpt(output: &str) -> String {
    let count = output.lines().count();
    let left_out = EXCERPT_LINES / 2..count.saturating_sub(EXCERPT_LINES / 2);
    let shown = output.lines().enumerate().filter_map(|(place, line)| {
        if left_out.contains(&place) {
            return (place == left_out.start).then(|| format!("    [{} more lines]", left_out.len()));
        }
        let printable = line.chars().take(EXCERPT_COLUMNS).map(|c| if c.is_control() { ' ' } else { c });
        Some("    ".chars().chain(printable).collect())
    });
    if count == 0 { "    (nothing)".to_owned() } else { shown.collect::<Vec<_>>().join("\n") }
}

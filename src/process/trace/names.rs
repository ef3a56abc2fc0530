//! The names of functions, from the symbols that compilers make of them.

use cpp_demangle::DemangleOptions;

use super::FunctionName;

pub fn function_name(symbol: &str) -> FunctionName {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        let readable = format!("{rust:#}");
        return FunctionName { symbol: readable.clone(), readable };
    }
    #[cfg(windows)]
    if let Ok(readable) = msvc_demangler::demangle(symbol, msvc_demangler::DemangleFlags::NAME_ONLY) {
        return FunctionName { symbol: symbol.to_owned(), readable };
    }
    // A compiler names its copies and parts of `fold` as in `fold.cold` and `fold.constprop.0`.
    let symbol = symbol.split(['.', '@']).next().unwrap_or(symbol);
    let readable = demangle_cpp(symbol).unwrap_or_else(|| symbol.to_owned());
    FunctionName { symbol: symbol.to_owned(), readable }
}

fn demangle_cpp(symbol: &str) -> Option<String> {
    // A short name of C, such as `f`, would be read as a type.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_a_function_share_its_name_and_overloads_do_not() {
        let [whole, part, overload] = ["_ZN3opt4FoldEi", "_ZN3opt4FoldEi.cold", "_ZN3opt4FoldEf"].map(function_name);
        assert_eq!(whole, part);
        assert_eq!([&whole.readable, &overload.readable], ["opt::Fold"; 2]);
        assert_ne!(whole.symbol, overload.symbol);
        assert_eq!(function_name("f").readable, "f");
        assert_eq!(function_name("_ZN4naga5front5parse17h0123456789abcdefE").readable, "naga::front::parse");
    }
}

use posterity::Result;
use posterity::regression::{DateOrder, DecimalMark, ReadOptions, Table};

use crate::assert_refused;

fn x(text: &str) -> Result<Vec<f64>> {
    text.parse::<Table>()?.numbers("x")
}

fn x_with(bytes: &[u8], options: ReadOptions) -> Vec<f64> {
    Table::from_reader(bytes, &options).unwrap().numbers("x").unwrap()
}

#[test]
fn c33_a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let table =
        Table::from_reader(&b"\xef\xbb\xbfy,x\r\n1,2\r\n3,4"[..], &ReadOptions::default()).unwrap();
    assert_eq!(table.rows(), 2);
    assert_eq!(table.numbers("y").unwrap(), [1.0, 3.0]);
    assert_eq!(table.numbers("x").unwrap(), [2.0, 4.0]);
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let files = [
        "x,g\n1.5,a\n2000,b\n",
        "x;g\r1,5;a\r2.000;b",
        "x\tg\n1.5\ta\n2e3\tb\n\n\n",
        "\"x\",\"g\"\n\"1,5\",\"a, b\"\n\"2000\",\"two\nlines\"\n",
        " X , g \n 1.5 , \"a\"\n   \n,\n2000 , b\n",
        "Survey of 2024\n\nx,g\n1.5,a\n\"2,000\",b\n",
        "Survey,,\nby,me,\nx,g,h\n1.5,a,c\n2000,b,d\n",
        "sep=;\nx;g;\n1.5;a;\n2000;b;\n",
        ",x\n0,1.5\n1,2000\n",
        "x,,g\n1.5,7,a\n2000,8,b\n",
        "x,g\n1.5,a,\n2000,b,\n",
        "x\n1.5\n2000",
    ];
    for file in files {
        assert_eq!(x(file).unwrap(), [1.5, 2000.0], "{file:?}");
    }
    let utf16: Vec<u8> =
        "\u{feff}x\tg\n1.5\té\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(x_with(&utf16, ReadOptions::default()), [1.5]);
}

#[test]
fn missing_values_logicals_and_dates_have_many_spellings() {
    assert!(x("x,g\nNA,a\nnan,a\n,a\nn/a,a\nNull,a").unwrap().iter().all(|value| value.is_nan()));
    assert_eq!(x("x\nTRUE\nfalse\nYes\nNO").unwrap(), [1.0, 0.0, 1.0, 0.0]);
    let dates = [
        "2024-01-31",
        "31/01/2024",
        "1/31/2024",
        "31.01.2024",
        "2024/01/31",
        "31 Jan 2024",
        "January 31, 2024",
        "31-Jan-24",
        "2024-01-31T00:00:00Z",
        "2024-01-31 00:00",
    ];
    for date in dates {
        assert_eq!(x(&format!("x;g\n{date};a")).unwrap(), [19_753.0], "{date}");
    }
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    let (dates, commas, latin) = ("x\n01/02/2024", "x\tg\n1,234\ta", b"x,g\n1,a\n2,caf\xe9");
    let default = ReadOptions::default;
    assert_refused(x(dates), &["01/02/2024", "line 2", "--dates"]);
    assert_eq!(
        x_with(dates.as_bytes(), ReadOptions { dates: Some(DateOrder::DayFirst), ..default() }),
        [19_754.0]
    );
    assert_refused(x(commas), &["1,234", "--decimal"]);
    assert_eq!(
        x_with(commas.as_bytes(), ReadOptions { decimal: Some(DecimalMark::Comma), ..default() }),
        [1.234]
    );
    assert_refused(Table::from_reader(&latin[..], &default()), &["line 3", "--encoding"]);
    assert_eq!(
        x_with(latin, ReadOptions { encoding: Some("latin1".into()), ..default() }),
        [1.0, 2.0]
    );
    assert_refused(x("by,me\nx,g\n1,a"), &["line 2", "--skip 1"]);
}

#[test]
fn faults_are_named_with_their_line() {
    assert_refused(x("x,g\n1,a\n\n\nabout 2,b\n3,c"), &["`x`", "about 2", "row 2 (line 5)"]);
    assert_refused(x("x,g\n1,a\ninf,b"), &["`x`", "line 3", "finite"]);
    assert_refused(x("x,g\n10%,a\n20%,b"), &["10%", "unit"]);
    assert_refused(x("x,g\n1,a\n2,b\n3"), &["line 4", "1 cells"]);
    assert_refused(x("x,g\n1,5,a\n2,5,b\n"), &["line 2", "decimal comma"]);
    assert_refused(x("x,g\n1,a\n2,\"b\n3,c\n"), &["line 3", "never closed"]);
    assert_refused(x("g,x\na,1\nb,2\nTotal,3"), &["line 4", "totals"]);
    assert_refused(x("x,x\n1,2"), &["`x`", "twice"]);
    assert_refused(x("x,g\n"), &["no rows"]);
    assert_refused(x(""), &["empty"]);
    assert_refused(
        "weight,g\n1,a".parse::<Table>().unwrap().numbers("wieght"),
        &["did you mean `weight`"],
    );
}

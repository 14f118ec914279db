"""Each case is a note with its mentions marked: "No presenta [neumonía](negated)." A bare "[asma]" is affirmed."""

import re
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dolencia_core.records import Span
from ner_model.assertion import Asserter

NEGATED = [
    "Se descarta [neumonía](negated).",
    "No presenta [neumonía](negated).",
    "No se ha podido demostrar la presencia de [trombosis](negated).",
    "No [HTA](negated), [DM](negated) ni [dislipemia](negated).",
    "Niega [asma](negated), [diabetes](negated), [epilepsia](negated).",
    "Niega fiebre, tos, [hemoptisis](negated) y [disnea](negated).",
    "Se descartan [neumonía](negated) y [TEP](negated) mediante angioTAC.",
    "Sin signos de [isquemia](negated) o [hemorragia](negated).",
    "Sin imágenes sugestivas de [metástasis](negated).",
    "No hay sospecha de [sepsis](negated).",
    "Ausencia de [ascitis](negated) y de [ictericia](negated).",
    "No presenta [disnea](negated) y su [asma] sigue igual.",
    "No volvió a presentar [rectorragia](negated).",
    "El TAC permitió descartar [apendicitis](negated).",
    "Tras descartar [meningitis](negated), se diagnostica [migraña].",
    "Se descarta, por tanto, [endocarditis](negated).",
    "Se descarta: [neumonía](negated).",
    "Negativo para [gripe](negated).",
    "El frotis es negativo para [gripe](negated).",
    "[VIH](negated) (-), [hepatitis C] (+).",
    "[VIH](negated)-, [VHC]+.",
    "Sin datos que sugieran [neumonía](negated).",
    "[VIH](negated) negativo, [sífilis] positiva.",
    "[Neumonía](negated) descartada, [bronquitis] aguda.",
    "La [neumonía](negated) fue descartada por TAC.",
    "La [tuberculosis](negated) se descartó.",
    "Por la [anemia] se descartó [celiaquía](negated).",
    "[HTA](negated): no. [DM]: sí.",
    "Las serologías de [sífilis](negated), Brucella, [hepatitis B](negated) y Borrelia fueron negativas.",
    "[HTA], [DM], [VIH](negated) y [VHC](negated) negativos.",
    "Sin complicaciones ([neumonía](negated), [TEP](negated)).",
    "Niega:\n- [asma](negated)\n- [diabetes](negated)\n\n[Gota].",
    "Ausencia de [derrame pleural](negated).",
    "Se descartan otras causas, como la [sífilis](negated).",
    "No se observa sd. de [Cushing](negated).",
]
SCOPE_ENDS = [
    "Sin [fiebre](negated), pero con [neumonía].",
    "No [fiebre](negated). [Neumonía] basal.",
    "No [hepatitis A](negated). [Neumonía] basal.",
    "Sin aislamiento de E. coli ni [bacteriemia](negated).",
    "No [fiebre](negated); [neumonía] basal.",
    "No [fiebre](negated)\n[Neumonía] basal",
    "No [fiebre](negated), sí [tos].",
    "No tiene [asma](negated) y presenta [neumonía].",
    "Paciente sin [fiebre](negated) que ingresa por [neumonía].",
    "Sin alergias conocidas, [HTA], [DM].",
    "No [alergias](negated) conocidas [HTA] [DM]",
    "No refiere alergias, [HTA] y [DM].",
    "Sin [fiebre](negated) y con [anemia].",
    "[Gastritis] (sin [úlcera](negated)) y [anemia].",
    "No tolera la dieta por [pancreatitis].",
    "Sin hallazgos salvo [colelitiasis].",
    "Varón sin antecedentes de interés, con [neumonía].",
    "Mujer sin antecedentes familiares, presenta [asma].",
    "Probable [neumonía](uncertain) en paciente con [EPOC].",
    "[Anemia] probablemente secundaria a [gastritis](uncertain).",
]
FALSE_CUES = [
    "[Linfoma no Hodgkin] y [anemia].",
    "[Linfoma] no hodgkiniano con [anemia].",
    "[Diabetes no insulinodependiente], [HTA] o [dislipemia].",
    "[Poliposis familiar] con [anemia].",
    "[Migraña sin aura] y [asma].",
    "Sin mejoría de su [neumonía].",
    "No se observa mejoría de la [neumonía].",
    "Sin resolución de la [neumonía].",
    "Sin cambios en el [derrame pleural].",
    "No toma tratamiento para la [hipertensión].",
    "No solo [asma], sino también [rinitis].",
    "Sin embargo, [neumonía] bilateral.",
    "Su enfermedad -una [neumonía]-, mejora.",
    "Sin duda [neumonía].",
    "[Endocarditis] con hemocultivos negativos.",
    "[Endocarditis con cultivo negativo].",
    "[Cáncer de mama triple negativo].",
    "[Sepsis] por bacilos gram negativos.",
    "[Ausencia de riñón izquierdo].",
    "Sí presenta [edemas].",
    "Ante la aparición de [neumonía] se decide iniciar levofloxacino 500 mg.",
    "Trasplante de células madre por [leucemia].",
    "[Cáncer de mama] con [metástasis].",
    "[Asma] desde hace 3 años.",
]
SWALLOWED = [
    "[No fumador](negated), [HTA].",
    "[Exfumador](historical) con [EPOC].",
    "[Ex-fumadora](historical), [asma].",
    "[VIH negativo](negated).",
    "[Hepatitis B negativa](negated).",
    "[VIH (-)](negated).",
    "[Probable neumonía](uncertain).",
    "[Infarto antiguo](historical).",
    "Hijo de [madre diabética](family).",
]
UNCERTAIN = [
    "No se descarta [neumonía](uncertain).",
    "No se puede descartar [neumonía](uncertain).",
    "Sin poder excluir [neoplasia](uncertain).",
    "Se pide TAC para descartar [TEP](uncertain).",
    "Buscamos ahora si existe [bloqueo de rama](uncertain).",
    "Descartar [TEP](uncertain).",
    "[TEP](uncertain) a descartar.",
    "[Neumonía](uncertain) no descartada.",
    "¿[Sepsis](uncertain)?",
    "[Fiebre] ([sepsis](uncertain)?) y [anemia].",
    "Sospecha de [neumonía](uncertain) o [bronquitis](uncertain).",
    "Imagen compatible con [absceso](uncertain).",
    "[Neumonía](uncertain) vs. [atelectasia](uncertain).",
    "Sin clara [neumonía](uncertain).",
    "[Demencia](uncertain) probable.",
    "[HTA], probable [EPOC](uncertain), [DM].",
    "Diagnóstico diferencial: [linfoma](uncertain), [sarcoidosis](uncertain) y [tuberculosis](uncertain).",
    "Se pide una ecografía para precisar si existe [derrame](uncertain).",
    "Se pauta aciclovir por si se tratara de una [encefalitis](uncertain).",
]
HYPOTHETICAL = [
    "Alto riesgo de [sangrado](hypothetical) por [cirrosis].",
    "Profilaxis de [trombosis](hypothetical).",
    "Profilaxis con heparina para [trombosis](hypothetical).",
    "Si aparece [fiebre](hypothetical), [disnea](hypothetical) o [hemoptisis](hypothetical), acudir a urgencias.",
    "Si presenta [fiebre](hypothetical), consultar.",
    "Ante la aparición de [fiebre](hypothetical), acudir a urgencias.",
    "Volver en caso de [hemorragia](hypothetical).",
    "Paracetamol 1 g si [cefalea](hypothetical).",
    "Vacunada contra la [gripe](hypothetical).",
    "Omeprazol para prevenir [úlcera](hypothetical) en paciente con [artritis].",
    "Tiene un riesgo muy elevado de sufrir una [fractura](hypothetical).",
    "No tenía factores comunes de riesgo para desarrollar [endocarditis](hypothetical).",
    "Sin medicación profiláctica para [toxoplasmosis](hypothetical).",
    "Recibió la vacuna conjugada y dos refuerzos contra la [meningitis](hypothetical).",
    "No se opera por el riesgo de su [cardiopatía].",
    "Ha luchado contra la [obesidad].",
    "Si se observa [hipotensión](hypothetical), hay que parar la bomba.",
    "Se cubre la zona para evitar el avance de la [úlcera].",
    "Riesgo de [infección](hypothetical) r/c [neutropenia].",
    "Colectomía profiláctica con hallazgo de [adenocarcinoma].",
    "Se opera por el antecedente de [hemoptisis](historical) y el riesgo de [hemorragia](hypothetical).",
    "Antecedentes: vacunado contra la [gripe](hypothetical).",
    "Medidas preventivas para la [sarna](hypothetical).",
    "Personas en riesgo de muerte por [deshidratación](hypothetical).",
    "Ingresa para vigilancia de nuevas [arritmias](hypothetical).",
    "Tiene un riesgo intermedio-alto de [ictus](hypothetical).",
    "El riesgo anual de [embolia](hypothetical) es del 4 %.",
    "Se hidrata para reducir la probabilidad de [nefropatía](hypothetical).",
    "Se moviliza para evitar en lo posible las [escaras](hypothetical).",
    "Sin tratar puede desembocar en una [cirrosis](hypothetical).",
    "Se reservan dos concentrados ante una eventual [hemorragia](hypothetical).",
    "Se plantea la eventual resección del [tumor].",
    "La pauta protege frente al [tétanos](hypothetical).",
    "Vacuna anti-[hepatitis B](hypothetical).",
    "Calendario vacunal al día, incluido el [sarampión](hypothetical).",
    "Riesgo de [arritmias](hypothetical) como la [fibrilación auricular](hypothetical).",
    "Profilaxis de [trombosis](hypothetical) con heparina y de [úlcera](hypothetical) con omeprazol.",
    "Riesgo de [sangrado](hypothetical) de las [varices].",
    "Riesgo de [ictus](hypothetical) en la [fibrilación auricular].",
    "Evitar antiinflamatorios en la [cirrosis].",
    "Evitar contraste en pacientes con [mieloma].",
    "Hay riesgo de entrada en [fibrilación auricular](hypothetical).",
    "Se usa una bolsa para evitar la rotura del [quiste].",
    "Se anticoagula para evitar la aparición de la [trombosis](hypothetical).",
    "Tiene factores de riesgo para [embolia](hypothetical) como [obesidad] y [cáncer].",
    "Sin factores de riesgo de [hepatitis](negated hypothetical) o [sida](negated hypothetical).",
    "Riesgo de [caídas](hypothetical) y antecedentes de [osteoporosis](historical).",
    "Toma profilaxis por [cistitis de repetición].",
    "Pese a la profilaxis presentó un episodio de [trombosis].",
    "Recibe profilaxis antibiótica y [fractura] inmovilizada.",
    "No se pudo evitar la [necrosis].",
    "Vigilar la [anemia].",
    "Vigilar los signos de [infección](hypothetical).",
]
HISTORICAL = [
    "Antecedentes de [HTA](historical), [DM](historical) y [gota](historical), acude por [neumonía].",
    "Varón con antecedentes de [asma](historical) que presenta [neumonía].",
    "Como antecedentes presenta [asma](historical). La placa muestra [neumonía].",
    "Antecedentes de [asma](historical). [Gota](historical). También sufre [glaucoma](historical). Acude por [tos].",
    "Antecedentes de [hipertensión](historical)\n([HTA](historical)) y [gota](historical).",
    "Antecedentes de [asma](historical)\n(2) [Neumonía].",
    "Antecedentes de [asma](historical).\n\n[Neumonía] basal.",
    "Con antecedentes de [asma](historical), acude por tos. [Neumonía] basal.",
    "Sin antecedentes de interés. [Neumonía] basal.",
    "Con estos antecedentes se diagnosticó [hiperparatiroidismo].",
    "Sin antecedentes de interés ni [tabaquismo](negated).",
    "Sin antecedentes de cirugía ni [traumatismo](negated historical).",
    "Antecedentes personales y familiares de [porfiria](historical).",
    "Entre los personales destaca una [cardiopatía](historical).",
    "Con antecedentes de [asma](historical), acude con [neumonía].",
    "Acude con historia de [angina].",
    "Varón con historia de [diarrea] de tres días de evolución.",
    "Varón con historia de [gota](historical), consulta por [diarrea] de tres días de evolución.",
    "Un año antes sufrió un [ictus](historical).",
    "El año 2001 tuvo una [hepatitis](historical).",
    "En 2024 ingresa por [neumonía].",
    "A los 5 años del diagnóstico aparecen [metástasis].",
    "[Quistes] de pequeño tamaño.",
    "Fue intervenido de forma programada por [colelitiasis].",
    "Sin antecedentes de [diabetes](negated historical).",
    "Sin antecedentes de interés, salvo [asma](historical).",
    "[Infarto](historical) en 2010, [neumonía].",
    "[Hepatitis](historical) en la infancia.",
    "Hace 5 años tuvo una [pancreatitis](historical).",
    "[Neumonía](historical) ya resuelta.",
    "[Neumotórax](historical) izquierdo tratado hace años.",
    "Intervenido de [hernia inguinal](historical).",
    "Por los antecedentes y el cultivo, se diagnosticó [tuberculosis].",
    "Ingresa por [neumonía] en marzo de 2024.",
    "Factores de riesgo cardiovascular: [HTA](historical).",
    "Mujer con antecedentes de [asma](historical), en quien se halló un [linfoma].",
    "Debido a sus antecedentes personales, el diagnóstico fue de [gota].",
    "En cuanto a sus antecedentes, destaca una [gota](historical).",
    "Sin historia de [asma](negated historical), ni presentaba [eccema](negated).",
    "Varón que en 2019 debuta con [artritis].",
    "El año anterior tuvo una [neumonía](historical).",
    "Hace un mes episodio de [amaurosis](historical).",
    "Al mes había desaparecido la [anemia](historical).",
    "Antecedentes de [asma](historical), sin otros factores de riesgo vascular, [gota](historical).",
    "Como antecedentes relevantes se hallaron [gota](historical) y [asma](historical).",
    "Tres años antes del ingreso se diagnosticó un [melanoma](historical).",
    "Varón hospitalizado previamente por [pancreatitis](historical).",
    "En 2012 fue diagnosticada de [sarcoidosis](historical).",
    "A los 30 años sufrió un [neumotórax](historical).",
    "En 2019 una resonancia mostró un [meningioma].",
    "A los tres años la ecografía muestra un [quiste].",
    "La clínica había comenzado dos meses antes con [diplopía].",
    "Aquejada de [ciática] en mayo de 2020, pide cita.",
    "Con antecedentes de [asma](historical), estuvo bien hasta mayo, cuando empezó con [artritis].",
    "Mujer con historia de [disfagia] progresiva.",
    "Por el antecedente de un viaje, se sospechó [paludismo](uncertain).",
    "Con este antecedente pensamos en una [brucelosis](uncertain).",
    "Ante los antecedentes del paciente, pedimos un estudio de [trombofilia].",
    "Viene para ser operado de [cataratas].",
    "Esa noche es intervenida por [peritonitis].",
    "El riñón está rotado anteriormente y tiene un [quiste].",
    "Anteriormente tuvo una [flebitis](historical).",
    "Se extirpa el [nevus] previa anestesia local.",
    "Como antecedentes, refiere [migraña](historical) y se le conoce un [bocio](historical).",
    "Entre sus antecedentes figura un cuadro de [vértigo](historical).",
    "Mujer que tiene como antecedente [asma](historical) y que presenta [neumonía].",
    "Tres años antes fue atendido por un cuadro de [colangitis](historical).",
    "Antecedentes de [gota](historical) en 2001. Portador de [hepatitis B](historical). Acude por [tos].",
    "Antecedentes de [asma](historical). Apendicectomizada. No [diabetes](negated historical).",
    "Antecedentes de [asma](historical). No presenta [fiebre](negated).",
    "Antecedentes de [asma](historical). Tiroidectomía por [bocio](historical).",
    "Antecedentes de [H.T.A](historical). y [gota](historical).",
    "Mujer esplenectomizada por [esferocitosis](historical).",
    "Varón con nefrectomía previa por [hipernefroma](historical).",
    "Operada en dos ocasiones de [varices](historical).",
    "Operada en dos ocasiones de [varices](historical); presenta [celulitis].",
    "Había presentado tres episodios de [uveítis](historical).",
    "Cojea como secuela de una [poliomielitis](historical).",
    "[Tromboembolismo pulmonar](historical) ([TEP](historical)) hace seis años.",
]
FAMILY = [
    "Madre con [cáncer de mama](family).",
    "Su padre falleció a los 60 años de un [infarto](family).",
    "Madre: [DM](family), [HTA](family).",
    "[Cáncer de colon](family) en su padre. [Asma].",
    "[Diabetes](family) (madre), [asma].",
    "Antecedentes familiares de [glaucoma](family).",
    "Sin antecedentes familiares de [cáncer](negated family).",
    "Madre sin [diabetes](negated family).",
    "Padre con antecedentes de [gota](family).",
    "La madre del paciente tiene [lupus](family).",
    "Madre con [diabetes](family), el paciente tiene [asma].",
    "Mujer con un hermano [diabético](family) que ingresa por [neumonía].",
    "Refiere que su madre tiene [asma](family).",
    "Refiere un hermano con [epilepsia](family).",
    "Vive con su madre, que padece [Alzheimer](family).",
    "Su madre refiere padecer [migraña](family).",
    "Su madre refiere que tiene [asma].",
    "Refiere su madre que tiene [asma].",
    "Según su hija, tiene [demencia].",
    "Acude acompañado de su madre por [bronquitis].",
    "Madre de dos hijos, con [hipotiroidismo].",
    "Casado, con una hija sana, con [diabetes].",
    "Mujer con historia familiar de [cáncer de colon](family), diagnosticada de [poliposis].",
    "Por sus antecedentes familiares se decide biopsia, que confirma [carcinoma].",
    "Madre fallecida por [ictus](family).",
    "Hijo de padres sanos, con [epilepsia].",
    "Antecedentes personales de [asma](historical) y familiares de [psoriasis](family).",
    "Antecedentes de [cáncer de tiroides](family) del padre.",
    "No constan [cardiopatías](negated family) familiares.",
    "Sin antecedentes familiares ni personales de [diabetes](negated family).",
    "Mujer sin antecedentes familiares de interés diagnosticada de [colitis].",
    "Nació por cesárea por madre con [preeclampsia](family).",
    "Episodio descrito por su madre con llanto y [apnea].",
    "La madre consultó por [exantema].",
    "Un familiar recuerda un [traumatismo].",
    "Un familiar tiene [hemofilia](family).",
    "Comento con su hija cómo corregir la [anemia].",
    "Casado con dos hijos, con [diabetes].",
    "Lesiones similares a las de su hermano, con [maculopatía].",
    "La madre está bien y el feto tiene [hidronefrosis].",
    "Antecedente de [lupus](family) ([LES](family)) materno.",
    "Niega historia de [asma](negated family) familiar.",
    "Tiene [hipercolesterolemia] familiar.",
    "Hay antecedentes por vía paterna de [glaucoma](family).",
    "Sin antecedente personal o familiar de [gota](negated family).",
    "La serología materna confirma [sífilis](family).",
    "Al explorar a la madre se observó [bocio](family).",
    "La madre relató padecer [migraña](family).",
    "Varios de sus familiares tenían [diabetes](family).",
    "Sus familiares refieren [confusión].",
    "Casada y con una hija de 20 años con [asma](family).",
    "Madre con [diabetes](family), actualmente con [nefropatía](family).",
    "Hermano con [asma](family) que presentó una [neumonía](family).",
    "Dados los antecedentes familiares, se estableció el diagnóstico de [hemofilia].",
    "En la madre, se detectó [anemia](family).",
    "Hija del caso anterior, con [escoliosis].",
    "Tiene antecedentes familiares, por lo que se busca una [trombofilia].",
    "La madre tenía bocio, por lo que se le diagnosticó [hipertiroidismo](family).",
    "Estaba en casa de su abuela y tuvo una [convulsión].",
    "Separada de su marido, con [depresión].",
    "El padre de la niña tiene [psoriasis](family).",
    "Por tener un hermano con [celiaquía](family) se vio que ella también tenía [celiaquía].",
]
SECTIONS = [
    "Antecedentes personales:\n- [HTA](historical)\n- No [DM](negated historical)\nEnfermedad actual:\n[Neumonía].",
    "Antecedentes:\nEnfermedad actual: [neumonía].",
    "Antecedentes:\n\nHallazgos de hoy: [neumonía].",
    "Antecedentes familiares:\nDiagnóstico: [neumonía].",
    "ANTECEDENTES FAMILIARES\n[Diabetes](family).\n[Gota](family).\nANTECEDENTES PERSONALES\n[Asma](historical).",
    "Antecedentes familiares: [diabetes](family).\n\n[Neumonía] basal.",
    "Antecedentes familiares: sin interés. [Neumonía] basal.",
    "AF: [glaucoma](family). AP: [asma](historical). JC: [neumonía].",
    "Antecedentes: [HTA](historical). [Gota](historical). Acude por [neumonía].",
    "Antecedentes:\nAlergias: no.\n[Asma](historical): leve.\nMadre: [lupus](family).\nPlan: tratar la [anemia].",
    "ANTECEDENTES\nFamiliares: [gota](family).\n\n[Asma](historical).\n\nEVOLUCIÓN\n[Neumonía].",
    "Antecedentes personales\n[Asma](historical).\nValoración de enfermería\n[Úlcera] sacra.",
    "Problemas post IQ: [retención de orina].",
    "Exploración: afebril. AP: [broncoespasmo].",
    "1. Antecedentes personales\n[Asma](historical).\n2. Evolución\n[Neumonía].",
]
CASES = NEGATED + SCOPE_ENDS + FALSE_CUES + SWALLOWED + UNCERTAIN + HYPOTHETICAL + HISTORICAL + FAMILY + SECTIONS

MENTION = re.compile(r"\[([^\]]+)\](?:\(([a-zA-Z ]+)\))?")
SPELLINGS = {
    "as written": str,
    "capitals": str.upper,
    "lower case": str.lower,
    "no accents": lambda text: unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode(),
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "spaced signs": lambda text: re.sub(r"([.,;:?¿])", r" \1 ", text),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
}


@pytest.fixture(scope="module")
def asserter():
    return Asserter()


def parse(case):
    """The note, its spans, and the kinds of each."""
    parts = MENTION.split(case)
    text, spans = parts[0], []
    for mention, after in zip(parts[1::3], parts[3::3], strict=True):
        spans.append(Span(len(text), len(text) + len(mention)))
        text += mention + after
    return text, spans, [tuple((kinds or "").lower().split()) for kinds in parts[2::3]]


def kinds_of(asserter, text, spans):
    return [assertion.kinds for assertion in asserter.assess(text, spans)]


@pytest.mark.parametrize("case", CASES)
def test_a_case_in_every_spelling(asserter, case):
    expected = parse(case)[2]
    for name, spell in SPELLINGS.items():
        text, spans, _ = parse(spell(MENTION.sub(r"[\1]", case)))
        assert kinds_of(asserter, text, spans) == expected, name


@pytest.mark.parametrize("width", range(52, 121, 3))
def test_hard_wrapping_changes_nothing(asserter, width):
    text, spans, expected = parse(
        " Sigue. ".join(case for case in CASES if case not in SECTIONS and "\n" not in case and ":" not in case)
    )
    wrapped = "\n".join(textwrap.wrap(text, width, break_on_hyphens=False))
    assert len(wrapped) == len(text)
    assert kinds_of(asserter, text, spans) == expected
    assert kinds_of(asserter, wrapped, spans) == expected


@pytest.mark.parametrize(
    ("case", "cues"),
    [
        ("😀 Se descarta [neumonía].", ["Se descarta"]),
        ("No se puede descartar [neumonía].", ["No se puede descartar"]),
        ("[VIH] (-)", ["(-)"]),
        ("Antecedentes familiares: abuela materna con [glaucoma].", ["abuela materna"]),
        ("Antecedentes familiares: [glaucoma].", ["Antecedentes familiares"]),
        ("Madre con [asma] y tío con [gota].", ["Madre", "tío"]),
        ("Antecedentes familiares de [asma] en su madre y [gota] en un hermano.", ["madre", "hermano"]),
        ("AF: [asma] (madre), [gota] (padre).", ["madre", "padre"]),
    ],
)
def test_the_cue_is_the_most_specific_one(asserter, case, cues):
    text, spans, _ = parse(case)
    assert [cue.text for assertion in asserter.assess(text, spans) for cue in assertion.cues] == cues


def test_spans_may_be_unsorted_repeated_and_nested(asserter):
    text = "Asma. Paciente sin neumonía basal."
    spans = [Span(19, 27), Span(0, 4), Span(6, 33), Span(19, 33), Span(19, 27)]
    assert kinds_of(asserter, text, spans) == [("negated",), (), (), ("negated",), ("negated",)]


@pytest.mark.parametrize("unit", ["sin [asma](negated) ", "( madre [asma](family) ", "[asma](negated) negativo "])
def test_a_long_note_with_no_punctuation(asserter, unit):
    text, spans, expected = parse(unit * 5000)
    assert kinds_of(asserter, text, spans) == expected


def test_threads_share_an_asserter(asserter):
    notes = [parse(case) for case in CASES]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda note: kinds_of(asserter, *note[:2]), notes)) == [note[2] for note in notes]


PIECES = re.findall(r"\w+|[^ ]", "no sin madre en su negativo AP Antecedentes si de asma 2010 é 😀():,.?-\r\n\u0301")


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=30), st.data())
def test_any_spans_get_cues_that_slice_back_in_any_order(asserter, pieces, data):
    text = " ".join(pieces) + " "
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = [Span(*pair) for pair in data.draw(st.lists(edges, max_size=6))]
    assertions = asserter.assess(text, spans)
    assert len(assertions) == len(spans)
    assert all(text[cue.start : cue.end] == cue.text != "" for assertion in assertions for cue in assertion.cues)
    assert asserter.assess(text, spans[::-1]) == assertions[::-1]

"""Words that say the same in any place name. They are written without accents, in lower case."""


def _translations(lines: str) -> dict[str, str]:
    """Every word on a line stands for the line's first word."""
    return {word: line.split()[0] for line in lines.strip().splitlines() for word in line.split()}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What sort of thing a name refers to. Palaces and castles are one, as "Schloss" and "château" may be either.
KINDS = _translations("""
    abbey abbaye abadia abbazia abtei abdij opactwo
    amphitheatre amphitheater anfiteatro amphitheatrum arena arene
    aqueduct aqueduc acueducto acquedotto aquadukt aqueduto
    arch arc arco bogen
    basilica basilique basilika bazylika
    baths thermes termas terme thermen
    bridge pont puente ponte brucke bruecke brug bro bron
    castle chateau castillo castello castelo castell schloss burg kasteel slott slot zamek hrad
    castle palace palais palacio palazzo palau palast paleis palac dvorets
    cathedral cathedrale catedral cattedrale kathedrale kathedraal katedra katedrala duomo dom domkyrka domkirke sobor
    cemetery cimetiere cementerio cimitero friedhof
    chapel chapelle capilla cappella capela kapelle kapel kaplica
    church eglise iglesia chiesa igreja esglesia kirche kerk kyrka kirke kosciol kostel tserkov
    column colonne columna colonna saule
    falls waterfall cascade cascada cascata wasserfall
    fort fortress forteresse fortaleza fortezza festung citadel citadelle
    fountain fontaine fuente fontana brunnen fontein
    gallery galerie galeria galleria
    garden jardin giardino giardini jardim garten tuin
    gate porte puerta porta tor poort brama
    harbour harbor hafen
    house maison casa haus huis
    island ile isla isola ilha insel
    lake lac lago loch lough jezioro
    library bibliotheque biblioteca bibliothek bibliotek bibliotheek
    lighthouse phare faro farol leuchtturm
    market marche mercado mercato markt
    monastery monastere monasterio monastero mosteiro kloster klasztor
    monument monumento denkmal pomnik
    mosque mosquee mezquita moschea moschee cami camii masjid
    mount mont monte mt
    museum musee museo museu museet muzeum muzey
    opera oper
    park parc parque parco
    pyramid pyramide piramide
    square place plaza piazza praca placa platz plein torg torget plac
    stadium stade estadio stadio stadion
    station gare estacion stazione estacao bahnhof
    statue estatua statua
    street rue calle rua strasse straat gatan ulica
    temple templo tempio tempel
    theatre theater teatro teater teatr
    tower tour torre turm toren torn wieza bashnya
    university universite universidad universita universitat universitet
    viaduct viaduc viaducto viadotto viadukt
    wall mur muralla mauer
""") | {
    word: word
    for word in _words("""
        airport avenue barracks birthplace canal canyon causeway cave centre college crescent dam dune glacier
        guildhall hall hospital hotel inn mausoleum memorial mill minster observatory pagoda pavilion pier priory quay
        rathaus road school shrine stone synagogue tomb windmill zoo
    """)
}
ADDRESS_KINDS = _words("avenue road street")
# Kinds that German, Dutch and the Nordic languages join to the end of a name.
JOINED_KINDS = ("kirche", "kyrka", "kirke", "kerk", "turm", "toren", "brucke", "platz", "plein", "museum", "schloss")

SYNONYMS = _translations("""
    saint st ste sainte san santa santo sant sao sankt sint
    grand grande gran
    national nationale nacional nazionale
""")

CONNECTORS = _words("""
    the of de du des d la le les l el los las del della dell dei di da do dos il lo der die das den von van het upon
""")
# What follows one of these is where the photographer stood, or the wider place, rather than the subject.
SETTING_WORDS = _words("from depuis desde vom dal dalla in en near bei nahe pres")
BREAK_WORDS = SETTING_WORDS | _words("""
    a an and at on by with to for over under through across behind beside inside outside towards within into next
    et au aux sur sous dans avec devant y con al e ed nel und mit am im auf och med
""")

# Words about the photograph or the occasion, which are no part of its subject's name.
ORDINARY = _words("""
    view views vue vista ansicht blick panorama panoramic pano aerial closeup close up detail details interior exterior
    interieur exterieur innen aussen facade front side rear back entrance roof dome building gebaude seen vu night nuit
    noche notte nacht day morning evening dusk dawn twilight sunset sunrise sun snow rain fog sky clouds reflection
    lights illuminated spring summer autumn winter photo photos photograph photography picture pic image foto bild img
    dsc dscn dscf pxl scan untitled unnamed screenshot whatsapp jpg jpeg png heic hdr crop cropped edit edited copy
    final version flickr panoramio geograph unsplash instagram org com www nikon canon sony olympus iphone my our me us
    we i you this that is was very best nice beautiful lovely amazing holiday holidays vacation trip travel visit
    weekend family friends selfie architecture landscape january february march april may june july august september
    october november december jan feb apr jun jul aug sep sept oct nov dec monday tuesday wednesday thursday friday
    saturday sunday
""")
COUNTRIES = _words("""
    africa america argentina australia austria belgium brazil britain canada chile china croatia czechia denmark
    deutschland egypt england espana europe finland france germany greece holland hungary iceland india indonesia iran
    ireland israel italia italy japan korea mexico morocco netherlands norway peru poland polska portugal russia
    schweiz scotland spain suisse sverige sweden switzerland thailand turkey uk ukraine usa vietnam wales
""")
DIRECTIONS = _words("north south east west northern southern eastern western nord sud est ouest")

# The word that a title turns on: "Siege of Paris", "Oxford Folk Festival".
EVENTS = _words("""
    accident assassination attack attacks battle bataille batalla schlacht birthday bombing bombings carnival ceremony
    championship championships christmas concert conference coronation crash death derailment disaster election
    excavations execution exhibition exposition explosion festival fire flood funeral games incendie incident killing
    marathon massacre murder olympics parade party protest protests race raid rally rebellion regatta revolt revolution
    riot riots robbery shooting siege solstice stabbing strike summit tournament treaty uprising war wedding
""")
DIVISIONS = _words("""
    archdiocese arrondissement borough canton city commune constituency county departement diocese kingdom
    municipality parish prefecture province region republic ward
""")
LISTS = _words("list lists liste lista anexo timeline history")

[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("CurvedWorld.Editor")]
